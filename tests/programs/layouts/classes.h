// Classes that both C++ units see.
#pragma once

#include <vector>

namespace geometry
{
struct Named {
    const char *name;
    static int count;
};

// Only the unit that defines its destructor describes it.
class Shape
{
  public:
    virtual ~Shape();
    int sides;
};

template <typename T> struct Box : Shape, Named {
    struct Corner;
    T content;
    Corner *corner;
    Named &label = *this;
    int (Named::*method)();
    std::vector<int> sizes;
};

template <typename T> struct Box<T>::Corner {
    T angle;
};

struct Shared : virtual Named {
    long own;
};
} // namespace geometry

namespace other
{
struct Named;
}
