// Particles in a periodic cube.

#ifdef DEPOSIT  // on N^3 cells of width 1

void add_to(volatile __global float* cell, float amount) {
#ifdef cl_nv_pragma_unroll
  asm volatile("red.global.add.f32 [%0], %1;" ::"l"(cell), "f"(amount));
#else
  for (uint old = as_uint(*cell), seen;; old = seen) {
    seen = atomic_cmpxchg((volatile __global uint*)cell, old, as_uint(as_float(old) + amount));
    if (seen == old) return;
  }
#endif
}

__kernel void deposit(__global float* density, __global const float* x, __global const float* y,
                      __global const float* z, __global const float* charge) {
  const int i = get_global_id(0);
  const float3 at = (float3)(x[i], y[i], z[i]) - 0.5f, corner = floor(at), high = at - corner;
  const int3 low = convert_int3(corner);
  const float amount = charge[i];
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    const int3 step = (int3)(k & 1, k >> 1 & 1, k >> 2), cell = (low + step) & (N - 1);
    const float3 weight = select(1 - high, high, step != 0);
    add_to(density + cell.x + N * (cell.y + N * cell.z), amount * weight.x * weight.y * weight.z);
  }
}

#endif

#ifdef MOLECULES  // in a cube of edge BOX, with N^3 bins no narrower than the cutoff

int3 bin_of(float4 x) { return min(convert_int3(x.xyz * (N / BOX)), N - 1); }
int number_of(int3 bin) { return bin.x + N * (bin.y + N * bin.z); }

__kernel void count_bins(__global const float4* x, __global int* counts, __global int* slots) {
  const int i = get_global_id(0);
  slots[i] = atomic_inc(counts + number_of(bin_of(x[i])));
}

__kernel void total_rows(__global const int* counts, __global int* rows) {
  const int row = get_global_id(0);
  int total = 0;
  for (int k = 0; k < N; ++k) total += counts[N * row + k];
  rows[row] = total;
}

// A group for each plane, and an item for each row.
__kernel void start_bins(__global int* counts, __global const int* rows, __global int* starts) {
  __local int columns[N];
  const int y = get_local_id(0), z = get_group_id(0), row = y + N * z;
  int start = 0;
  for (int k = 0; k < z; ++k) start += rows[y + N * k];
  columns[y] = start;
  barrier(CLK_LOCAL_MEM_FENCE);
  start = 0;
  for (int k = 0; k < N; ++k) start += columns[k] + (k < y ? rows[k + N * z] : 0);
  for (int k = N * row; k < N * row + N; ++k) {
    starts[k] = start;
    start += counts[k];
    counts[k] = 0;
  }
  if (row == N * N - 1) starts[N * N * N] = start;
}

__kernel void reorder(__global const float4* x, __global const float4* v, __global const int* slots,
                      __global const int* starts, __global float4* sorted_x,
                      __global float4* sorted_v) {
  const int i = get_global_id(0), place = starts[number_of(bin_of(x[i]))] + slots[i];
  sorted_x[place] = x[i];
  sorted_v[place] = v[i];
}

float3 force_from(__global const float4* restrict x, int begin, int end, int own, float3 here) {
  float3 force = 0;
  for (int j = begin; j < end; ++j) {
    const float3 d = x[j].xyz - here;
    const float square = d.x * d.x + d.y * d.y + d.z * d.z;
    if (square < CUTOFF * CUTOFF && j != own) {
      const float inverse = 1 / square, sixth = inverse * inverse * inverse;
      force += (24 - 48 * sixth) * sixth * inverse * d;
    }
  }
  return force;
}

// Three bins along x are one run of particles, but at the faces.
__kernel void advance(__global const float4* restrict sorted_x,
                      __global const float4* restrict sorted_v, __global const int* restrict starts,
                      __global float4* restrict x, __global float4* restrict v) {
  const int i = get_global_id(0);
  float4 position = sorted_x[i], velocity = sorted_v[i];
  const int3 bin = bin_of(position);
  float3 force = 0;
  for (int z = bin.z - 1; z <= bin.z + 1; ++z) {
    for (int y = bin.y - 1; y <= bin.y + 1; ++y) {
      const int2 turns = (int2)((y >= N) - (y < 0), (z >= N) - (z < 0));
      __global const int* row = starts + N * (y - N * turns.x + N * (z - N * turns.y));
      float3 here = position.xyz - BOX * (float3)(0, turns.x, turns.y);
      force += force_from(sorted_x, row[max(bin.x - 1, 0)], row[min(bin.x + 2, N)], i, here);
      if (bin.x == 0 || bin.x == N - 1) {
        here.x += bin.x == 0 ? BOX : -BOX;
        force += force_from(sorted_x, row[N - 1 - bin.x], row[N - bin.x], i, here);
      }
    }
  }
  velocity.xyz += DT * force;
  position.xyz += DT * velocity.xyz;
  position.xyz = max(position.xyz - BOX * floor(position.xyz * (1 / BOX)), 0.0f);
  x[i] = position;
  v[i] = velocity;
}

#endif
