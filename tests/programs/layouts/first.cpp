// Prints where the compiler put each member, as first.c does.
#include "classes.h"

#include <cstdio>

namespace
{
struct Local {
    int first;
};
} // namespace

geometry::Box<double> box;
geometry::Box<double>::Corner corner;
geometry::Shared shared;
other::Named *stranger;
__attribute__((used)) Local first_local;

#define SHOW(global, path)                                                               \
    printf(#global " " #path " %td %zu\n", 8 * ((char *)&global.path - (char *)&global), \
           8 * sizeof(global.path))

int main()
{
    SHOW(box, sides);
    SHOW(box, name);
    SHOW(box, content);
    SHOW(box, method);
    SHOW(box, sizes);
    SHOW(shared, own);
}
