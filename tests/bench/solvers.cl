// Hand-written OpenCL for whole solvers. An item takes a vector of W cells on a GPU, and with ROWS
// defined a whole row of them, as suits a CPU.

#if defined(CG) || defined(WAVE) || defined(FDTD)
#ifdef ROWS
#define FOR_X for (int x = 0; x < N; x += W)
#else
#define FOR_X for (int x = get_global_id(0) * W, once = 1; once; once = 0)
#endif
#if W == 2
#define AFTER(first, v) (vec)(first, v.x)
#define BEFORE(v, last) (vec)(v.y, last)
#elif W == 4
#define AFTER(first, v) (vec)(first, v.xyz)
#define BEFORE(v, last) (vec)(v.yzw, last)
#elif W == 8
#define AFTER(first, v) (vec)(first, v.lo, v.s456)
#define BEFORE(v, last) (vec)(v.s123, v.hi, last)
#else
#define AFTER(first, v) (vec)(first, v.lo, v.s89ab, v.scde)
#define BEFORE(v, last) (vec)(v.s123, v.s4567, v.hi, last)
#endif
#define AT(p, k) (*(global const vec*)((p) + (k)))
#define PUT(p, k) (*(global vec*)((p) + (k)))
#endif

#ifdef CG
// Conjugate gradients on -laplacian(x) = b with zero outside, one kernel for each vector operation.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef JOIN(double, W) vec;

kernel void cg_apply(global double* restrict q, global const double* restrict p) {
  int y = get_global_id(1), z0 = get_global_id(2) * SPAN;
  FOR_X {
    int i = (z0 * N + y) * N + x;
    vec below = z0 > 0 ? AT(p, i - N * N) : (vec)0, here = AT(p, i);
    for (int z = z0; z < z0 + SPAN; z++, i += N * N) {
      vec above = z < N - 1 ? AT(p, i + N * N) : (vec)0;
      vec south = y > 0 ? AT(p, i - N) : (vec)0, north = y < N - 1 ? AT(p, i + N) : (vec)0;
      double west = x > 0 ? p[i - 1] : 0, east = x < N - W ? p[i + W] : 0;
      PUT(q, i) = 6 * here - AFTER(west, here) - BEFORE(here, east) - south - north - below - above;
      below = here;
      here = above;
    }
  }
}

double group_sum(double value, local double* tree) {
  uint t = get_local_id(0);
  tree[t] = value;
  for (uint k = GROUP / 2; k; k >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < k) tree[t] += tree[t + k];
  }
  return tree[t];
}

// Each group takes one stretch of the vectors.
#define FOR_VECTORS                                                                \
  for (int chunk = N * N * N / W / get_num_groups(0), k = get_local_id(0), i = get_group_id(0) * chunk + k; \
       k < chunk; k += GROUP, i += GROUP)

kernel void cg_dot(global double* partial, global const vec* a, global const vec* b) {
  local double tree[GROUP];
  union { vec all; double lanes[W]; } sum = {(vec)0};
  FOR_VECTORS sum.all += a[i] * b[i];
  double own = 0;
  for (int lane = 0; lane < W; lane++) own += sum.lanes[lane];
  own = group_sum(own, tree);
  if (get_local_id(0) == 0) partial[get_group_id(0)] = own;
}

kernel void cg_finish(global double* total, global const double* partial, int count) {
  local double tree[GROUP];
  double own = 0;
  for (int i = get_local_id(0); i < count; i += GROUP) own += partial[i];
  own = group_sum(own, tree);
  if (get_local_id(0) == 0) *total = own;
}

kernel void cg_axpy(global vec* restrict y, global const vec* restrict x, global const double* top,
                    global const double* bottom, double sign) {
  double factor = sign * *top / *bottom;
  FOR_VECTORS y[i] += factor * x[i];
}

kernel void cg_xpay(global vec* restrict y, global const vec* restrict x, global const double* top,
                    global const double* bottom) {
  double factor = *top / *bottom;
  FOR_VECTORS y[i] = x[i] + factor * y[i];
}
#endif

#ifdef WAVE
// u'' = c laplacian(u) at eighth order, on all but four outer layers. `v` has the step before `u`,
// and gets the one after.
typedef JOIN(float, W) vec;
constant float TAPS[5] = {-205.f / 24, 8.f / 5, -1.f / 5, 8.f / 315, -1.f / 560};

#if W == 4
vec along_x(vec left, vec here, vec right) {
  return TAPS[1] * ((vec)(left.w, here.xyz) + (vec)(here.yzw, right.x)) +
         TAPS[2] * ((vec)(left.zw, here.xy) + (vec)(here.zw, right.xy)) +
         TAPS[3] * ((vec)(left.yzw, here.x) + (vec)(here.w, right.xyz)) + TAPS[4] * (left + right);
}

// An item marches along z with its column in registers. With TILE, the rows beside it come from
// local memory; otherwise from the cache.
kernel __attribute__((reqd_work_group_size(BX, BY, 1)))
void wave(global float* restrict v, global const float* restrict u, global const float* restrict c) {
  int x = get_global_id(0) * 4, y = get_global_id(1), z0 = get_global_id(2) * SPAN;
  int first = max(z0, 4), last = min(z0 + SPAN, N - 4), i = (first * N + y) * N + x;
  bool inside = x >= 4 && x < N - 4 && y >= 4 && y < N - 4;
#ifdef TILE
  local vec tiles[2][BY + 8][BX];
  int tx = get_local_id(0), ty = get_local_id(1);
  int halo = ty < 4 ? -4 : BY - 4, halo_row = clamp(y + halo, 0, N - 1) - y;
#define ROW(k) tiles[z & 1][ty + 4 + (k)][tx]
#else
  if (!inside) return;
#define ROW(k) AT(u, i + (k) * N)
#endif
  vec column[9];
  UNROLL for (int k = 1; k < 9; k++) column[k] = AT(u, i + (k - 5) * N * N);
  for (int z = first; z < last; z++, i += N * N) {
    UNROLL for (int k = 0; k < 8; k++) column[k] = column[k + 1];
    column[8] = AT(u, i + 4 * N * N);
    vec before = AT(v, i), speed = AT(c, i), left = AT(u, i - 4), right = AT(u, i + 4);
#ifdef TILE
    ROW(0) = column[4];
    if (ty < 8) ROW(halo) = AT(u, i + halo_row * N);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    vec sum = TAPS[0] * column[4] + along_x(left, column[4], right);
    UNROLL for (int k = 1; k < 5; k++) sum += TAPS[k] * (column[4 - k] + column[4 + k] + ROW(-k) + ROW(k));
    if (inside) PUT(v, i) = 2 * column[4] - before + speed * sum;
  }
}
#else
kernel void wave(global float* restrict v, global const float* restrict u, global const float* restrict c) {
  int y = get_global_id(1), z = get_global_id(2);
  if (y < 4 || y >= N - 4 || z < 4 || z >= N - 4) return;
  FOR_X {
    int i = (z * N + y) * N + x;
    vec here = AT(u, i), before = AT(v, i), sum = TAPS[0] * here;
    UNROLL for (int k = 1; k < 5; k++)
      sum += TAPS[k] * (vload16(0, u + i - k) + vload16(0, u + i + k) + AT(u, i - k * N) + AT(u, i + k * N) +
                        AT(u, i - k * N * N) + AT(u, i + k * N * N));
    vec after = 2 * here - before + AT(c, i) * sum;
    if (x == 0) after.s0123 = before.s0123;
    if (x == N - 16) after.scdef = before.scdef;
    PUT(v, i) = after;
  }
}
#endif
#endif

#ifdef FDTD
// Yee's scheme for Ez, Hx and Hy, with zero outside. One kernel does both half steps, so each field is
// read and written once: it computes again the H that it needs from the row and cell before.
typedef JOIN(float, W) vec;
#define EZ 0
#define HX PITCH
#define HY (2 * PITCH)

kernel void fdtd(global float* restrict to, global const float* restrict from) {
  int y0 = get_global_id(1) * SPAN;
  FOR_X {
    int i = y0 * N + x;
    vec e = AT(from, EZ + i);
    vec hx_before = y0 > 0 ? AT(from, HX + i - N) - 0.5f * (e - AT(from, EZ + i - N)) : (vec)0;
    for (int y = y0; y < y0 + SPAN; y++, i += N) {
      vec e_next = y < N - 1 ? AT(from, EZ + i + N) : (vec)0;
      float east = x < N - W ? from[EZ + i + W] : 0;
      float hy_west = x > 0 ? from[HY + i - 1] + 0.5f * (e.s0 - from[EZ + i - 1]) : 0;
      vec hx = AT(from, HX + i) - 0.5f * (e_next - e);
      vec hy = AT(from, HY + i) + 0.5f * (BEFORE(e, east) - e);
      PUT(to, HX + i) = hx;
      PUT(to, HY + i) = hy;
      PUT(to, EZ + i) = e + 0.5f * (hy - AFTER(hy_west, hy) - (hx - hx_before));
      hx_before = hx;
      e = e_next;
    }
  }
}
#endif
