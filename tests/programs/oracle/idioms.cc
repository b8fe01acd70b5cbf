// The ways in which C++ programs reach their data, on watched memory.
#include "watch.h"

#include <algorithm>
#include <list>
#include <map>
#include <memory>
#include <vector>

volatile long sink;
volatile int some = 13;

template <class T> struct Watched {
    using value_type = T;
    static inline T *witness;

    Watched() = default;
    template <class U> Watched(const Watched<U> &)
    {
    }
    T *allocate(size_t count)
    {
        return static_cast<T *>(watch_allocate(&witness, sizeof(T), count));
    }
    void deallocate(T *, size_t)
    {
    }
    bool operator==(const Watched &) const
    {
        return true;
    }
    bool operator!=(const Watched &) const
    {
        return false;
    }
};

template <class T, class... Arguments> T *make(Arguments... arguments)
{
    return new (Watched<T>().allocate(1)) T(arguments...);
}

struct Keep {
    void operator()(const void *) const
    {
    }
};

template <class T> using Vector = std::vector<T, Watched<T>>;
template <class T> using Owner = std::unique_ptr<T, Keep>;

// Bases, and calls through the vtable.

struct Shape {
    virtual double area() const = 0;
    virtual void grow(double factor) = 0;
    int id = 0;
};

struct Named {
    virtual int initial() const
    {
        return name[0];
    }
    char name[8] = "n";
    long uses = 0;
};

struct Circle : Shape {
    explicit Circle(double radius) : radius(radius)
    {
    }
    double area() const override
    {
        return radius * radius * 3;
    }
    void grow(double factor) override
    {
        radius *= factor;
    }
    double radius;
};

struct Label : Shape, Named {
    Label(double width, double height) : width(width), height(height)
    {
    }
    double area() const override
    {
        return width * height + id;
    }
    void grow(double factor) override
    {
        width *= factor, uses++;
    }
    int initial() const override
    {
        return name[1] + (int)height;
    }
    double width, height;
};

KERNEL double total_area(const Vector<Shape *> &shapes)
{
    double total = 0;
    for (Shape *shape : shapes) {
        shape->grow(1.5);
        total += shape->area() + shape->id++;
    }
    return total;
}

KERNEL long use(Named &named)
{
    return named.initial() + named.uses++;
}

// References, templates and the standard containers.

namespace market
{
struct Account {
    long balance = 0;
    int trades = 0;
    bool frozen = false;
};

struct Order {
    long price;
    int quantity;
    Account *account;
};

class Book
{
  public:
    KERNEL void add(long price, int quantity, Account &account)
    {
        orders.push_back({price, quantity, &account});
        depth[price % 5] += quantity;
        history.push_back({price, 1, &account});
        volume += quantity;
    }

    KERNEL long settle()
    {
        std::sort(orders.begin(), orders.end(),
                  [](const Order &a, const Order &b) { return a.price < b.price; });
        for (const Order &order : orders) {
            if (order.account->frozen)
                continue;
            order.account->balance -= order.price * order.quantity;
            order.account->trades++;
        }
        return volume;
    }

    KERNEL long summary() const
    {
        long total = 0;
        for (const auto &[price, quantity] : depth)
            total += price * quantity;
        for (const Order &order : history)
            total += order.price + order.account->trades;
        for (size_t i = 0; i < orders.size(); i += 2)
            total += orders[i].quantity;
        return total;
    }

  private:
    Vector<Order> orders;
    std::map<long, int, std::less<long>, Watched<std::pair<const long, int>>> depth;
    std::list<Order, Watched<Order>> history;
    long volume = 0;
};
} // namespace market

template <class T, int size> struct Ring {
    KERNEL void push(const T &item)
    {
        items[head++ % size] = item;
    }
    KERNEL T &oldest()
    {
        return items[tail++ % size];
    }
    unsigned head = 0, tail = 0;
    T items[size] = {};
};

struct Sample {
    long time;
    float level;
};

struct Stage {
    long work = 1;
    Owner<Stage> next;
    Owner<market::Account> payer;
};

KERNEL long run_stages(const Owner<Stage> &first)
{
    long total = 0;
    for (const Stage *stage = first.get(); stage; stage = stage->next.get())
        total += stage->payer->balance += stage->work;
    return total;
}

struct Settings {
    int level;
    long limits[4];
};
WATCHED Settings settings;

KERNEL void check(const market::Account &account, int kind)
{
    if (account.balance < settings.limits[kind & 3])
        throw settings.level++;
}

KERNEL long audit(market::Account *account, Stage *stage, int count)
{
    for (int kind = 0; kind < count; kind++) {
        try {
            check(*account, kind);
        } catch (int level) {
            account->balance += 100 * level;
        }
        stage->payer->trades += account->trades;
    }
    return stage->work;
}

int main()
{
    watch_start();
    int count = some;
    auto *shapes = make<Vector<Shape *>>();
    auto *book = make<market::Book>();
    auto *samples = make<Ring<Sample, 8>>();
    auto *prices = make<Ring<short, 4>>();
    auto *account = make<market::Account>();
    Owner<Stage> stages;
    for (int i = 0; i < count; i++) {
        Label *label = make<Label>(i, 2.0);
        shapes->push_back(label);
        shapes->push_back(make<Circle>(i));
        book->add(i * 7 % 11, i, *account);
        samples->push({use(*label), 0.5f});
        prices->push((short)i);
        Owner<Stage> stage(make<Stage>());
        stage->payer.reset(make<market::Account>());
        stage->next = std::move(stages);
        stages = std::move(stage);
    }
    sink = (long)total_area(*shapes) + book->settle() + book->summary() + run_stages(stages);
    sink = samples->oldest().time + prices->oldest() + audit(account, stages.get(), count);
    return 0;
}
