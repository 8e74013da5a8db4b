// Types that do not mix without a cast.
#include <heddle/heddle.hpp>

namespace hd = heddle;

void mix(hd::Array<float>& floats, hd::Array<double>& doubles, hd::Array<int>& ints,
         hd::Array<unsigned>& words, hd::Array<short>& shorts) {
#if CASE == 1  // expect: float and double do not mix.*cast
  doubles = doubles + floats;
#elif CASE == 2   // expect: float and double do not mix.*cast
  floats = doubles;
#elif CASE == 3   // expect: mixes signedness.*cast
  ints = ints + words;
#elif CASE == 4   // expect: narrows.*cast
  shorts += ints;
#elif CASE == 5   // expect: integer or bool does not mix.*cast
  floats = floats * floats.index(0);
#elif CASE == 6   // expect: integer or bool does not mix.*cast
  ints = ints * 0.5;
#elif CASE == 7   // expect: integer or bool does not mix.*cast
  floats = (floats > 0) * floats;
#elif CASE == 8   // expect: needs float or double.*cast
  floats = hd::cast<float>(hd::sqrt(ints));
#elif CASE == 9   // expect: a condition is a bool.*cast
  ints = hd::select(ints, 1, 0);
#elif CASE == 10  // expect: needs integers.*fmod
  floats = floats % 2;
#elif CASE == 11  // expect: solve_tridiagonal needs a field of float
  hd::solve_tridiagonal(ints, 1, 4, 1, 0, 0);
#else
  doubles = doubles + hd::cast<double>(floats);
  floats = 0.5 * floats * hd::cast<float>(floats.index(0));
  ints = ints + shorts + hd::cast<int>(words);
#endif
}
