// Uses of fields and elements that would quietly mean something else.
#include <heddle/heddle.hpp>
#include <iostream>

namespace hd = heddle;

void use(hd::Field<float, 2>& u, hd::Array<float>& a, hd::Array<short>& shorts, hd::Index i) {
#if CASE == 1  // expect: u\.at\(x, y\)
  a[i, i] = 1;
#elif CASE == 2   // expect: u\.at\(x, y\)
  u[i] = 1;
#elif CASE == 3   // expect: one offset for each axis
  u = u(1);
#elif CASE == 4   // expect: host cannot branch.*if_
  if (a[i] > 0) a[i] = 0;
#elif CASE == 5   // expect: TakeAReferenceOrCallClone|call to deleted constructor
  const hd::Array<float> copy = a;
#elif CASE == 6   // expect: AssignToAFieldAViewOrAnElement
  u(1, 0) = 1;
#elif CASE == 7   // expect: cast
  a[a[i]] = 1;
#elif CASE == 8   // expect: 32 or 64 bits
  hd::atomic_add(shorts[i], 1);
#elif CASE == 9   // expect: 1 to 4 axes
  static_assert(sizeof(hd::Field<float, 5>) > 0);
#elif CASE == 10  // expect: shifts by host integers.*u\.at\(x, y\)
  u(i, i) = 1;
#elif CASE == 11  // expect: CallGetForTheValueOnTheHost|invokes a deleted function
  const float total = hd::sum(a);
#elif CASE == 12  // expect: to print a Scalar, call get
  std::cout << hd::sum(a);
#elif CASE == 13  // expect: const
  auto&& element = std::as_const(a)[i];
  element = 1;
#elif CASE == 14  // expect: deleted
  struct Solver {
    hd::Array<float> u;
    hd::Program step;
  };
  [](Solver& first, const Solver& second) { first = second; };
#else
  const hd::Scalar<float> total = hd::sum(a);
  static_assert(!std::is_copy_constructible_v<hd::Array<float>>);
  static_assert(std::is_copy_assignable_v<hd::Scalar<float>>);
  u.at(i, i) = a[shorts[i]];
  u = u(1, 0);
#endif
}
