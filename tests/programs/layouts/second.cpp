#include "classes.h"

namespace
{
struct Local {
    int second;
};
} // namespace

geometry::Shape::~Shape() = default;
int geometry::Named::count;
geometry::Box<double> second_box;
__attribute__((used)) Local second_local;
