#pragma OPENCL FP_CONTRACT OFF

// 93 x 67 cells; a work-item takes 96 x 34, at vector width 16.
__attribute__((reqd_work_group_size(1, 1, 1)))
__kernel void statement_1(
    __global float* restrict u,
    long c0,
    long c1,
    long c2,
    float c3) {
  const int y_begin = (int)get_group_id(1) * 34;
  const int y_end = min(y_begin + 34, 67);
  const bool t0 = c2 == 0l;
  const bool t1 = c2 == -1l;
  const int16 t2 = 80 + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const long16 t3 = as_long16(as_ulong16((long16)(c0)) * as_ulong16(convert_long16(t2)));
  for (int y = y_begin; y < y_end; ++y) {
    const long t4 = (long)((ulong)c1 * (ulong)(long)y);
    const int t5 = y * 96;
    for (int x = 0; x < 80; x += 16) {
      const int16 t6 = x + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
      const long16 t7 = as_long16(as_ulong16((long16)(c0)) * as_ulong16(convert_long16(t6)));
      const long16 t8 = as_long16(as_ulong16(t7) + as_ulong16((long16)(t4)));
      const long16 t9 = (t8 == (-9223372036854775807l - 1)) & (long16)(t1 ? -1 : 0);
      const long16 t10 = select((long16)(c2), (long16)(1l), (long16)(t0 ? -1 : 0) | t9);
      *(__global float16*)&u[t5 + x] = convert_float16(t8 % t10) / c3;
    }
    const long16 t11 = as_long16(as_ulong16(t3) + as_ulong16((long16)(t4)));
    const long16 t12 = (t11 == (-9223372036854775807l - 1)) & (long16)(t1 ? -1 : 0);
    const long16 t13 = select((long16)(c2), (long16)(1l), (long16)(t0 ? -1 : 0) | t12);
    const float16 t14 = convert_float16(t11 % t13) / c3;
    u[t5 + 80] = t14.s0;
    u[t5 + 81] = t14.s1;
    u[t5 + 82] = t14.s2;
    u[t5 + 83] = t14.s3;
    u[t5 + 84] = t14.s4;
    u[t5 + 85] = t14.s5;
    u[t5 + 86] = t14.s6;
    u[t5 + 87] = t14.s7;
    u[t5 + 88] = t14.s8;
    u[t5 + 89] = t14.s9;
    u[t5 + 90] = t14.sa;
    u[t5 + 91] = t14.sb;
    u[t5 + 92] = t14.sc;
  }
}
