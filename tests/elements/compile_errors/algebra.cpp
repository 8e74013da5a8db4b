#include <heddle/heddle.hpp>

namespace hd = heddle;

struct Cell {
  int a;
  float b[2];
};

#if CASE == 1  // expect: must list every member of Cell
HEDDLE_STRUCT(Cell, b);
#elif CASE == 2  // expect: cannot hold this member
struct Linked {
  Linked* next;
};
HEDDLE_STRUCT(Linked, next);
#elif CASE == 3  // expect: HEDDLE_STRUCT
void undescribed(const hd::Device& device) { hd::Array<Cell> cells(device, 4); }
#else
HEDDLE_STRUCT(Cell, a, b);
#endif

void use(hd::Field<hd::Vec<float, 3>, 2>& u, const hd::Expr<hd::Mat<float, 2>>& m) {
  u = 0.5 * u + m[0][1];
#if CASE == 4  // expect: operands of one shape
  u + m[0];
#elif CASE == 5  // expect: as many columns on the left as rows on the right
  (void)(m * u);
#elif CASE == 6  // expect: use cast
  u + hd::cast<int>(u);
#elif CASE == 7  // expect: gradient<2>
  hd::gradient(2 * u.component(0));
#endif
}
