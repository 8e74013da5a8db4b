#pragma OPENCL FP_CONTRACT OFF

// 93 x 67 cells; a work-item takes 96 x 34, at vector width 16.
__attribute__((reqd_work_group_size(1, 1, 1)))
__kernel void statement_1(
    __global float* restrict v,
    __global const float* restrict u,
    float c0) {
  const int y_begin = (int)get_group_id(1) * 34;
  const int y_end = min(y_begin + 34, 67);
  for (int y = y_begin; y < y_end; ++y) {
    const int t0 = y * 96;
    for (int x = 0; x < 80; x += 16) {
      const int t1 = t0 + x;
      const float16 u_here = *(__global const float16*)&u[t1];
      *(__global float16*)&v[t1] = fma(-u_here, u_here, (float16)(c0));
    }
    const int t2 = t0 + 80;
    const float16 u_here_2 = *(__global const float16*)&u[t2];
    const float16 t3 = fma(-u_here_2, u_here_2, (float16)(c0));
    v[t2] = t3.s0;
    v[t0 + 81] = t3.s1;
    v[t0 + 82] = t3.s2;
    v[t0 + 83] = t3.s3;
    v[t0 + 84] = t3.s4;
    v[t0 + 85] = t3.s5;
    v[t0 + 86] = t3.s6;
    v[t0 + 87] = t3.s7;
    v[t0 + 88] = t3.s8;
    v[t0 + 89] = t3.s9;
    v[t0 + 90] = t3.sa;
    v[t0 + 91] = t3.sb;
    v[t0 + 92] = t3.sc;
  }
}
