// Functions whose names need demangling.
namespace shop
{
template <typename Item, int count> struct basket {
    basket();
    Item total(const Item &price) const;
};

template <typename Item, int count> basket<Item, count>::basket() = default;

template <typename Item, int count> Item basket<Item, count>::total(const Item &price) const
{
    return price * count;
}
} // namespace shop

int main(int argc, char **)
{
    long *price = new long(argc);
    long total = shop::basket<long, 3>().total(*price);
    delete price;
    return total == 0;
}
