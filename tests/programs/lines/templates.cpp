// Compiled twice, once with -DSECOND, so that the linker has two copies of each template.
#include <algorithm>
#include <map>
#include <vector>

namespace outer::inner
{
template <typename T> __attribute__((noinline)) T median(std::vector<T> values)
{
    std::sort(values.begin(), values.end(), [](T a, T b) { return a > b; });
    return values[values.size() / 2];
}
} // namespace outer::inner

#ifdef SECOND
int second(int count)
{
    return outer::inner::median(std::vector<int>(count, 2));
}
#else
int second(int count);

int main(int argc, char **)
{
    std::map<int, int> counts;
    // gcc defines a lambda's code inside the entry of the function around it.
    auto count = [&](int key) __attribute__((noinline))
    {
        counts[key]++;
    };
    try {
        count(second(argc));
        count(outer::inner::median(std::vector<int>(argc, 1)));
    } catch (const std::bad_alloc &) {
        return 1;
    }
    return static_cast<int>(counts.size());
}
#endif
