// Vectors of elements, and TFLite's arithmetic on them.
//
//   LANES                         4 or 8
//   FLOAT32, FLOAT16 or BYTES     The stored type. int8 and uint8 differ only in their Coding.

#include "work_item.cl"

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define WIDE(name) JOIN(name, LANES)
#define EXPANDED_LOAD(Type, size, at) LOAD(Type, size, at)
#define EXPANDED_STORE(Type, size, at, value) STORE(Type, size, at, value)

typedef WIDE(float) Floats;
typedef WIDE(int) Ints;
typedef WIDE(uint) Uints;

#define to_floats WIDE(convert_float)
#define to_ints WIDE(convert_int)
#define as_ints WIDE(as_int)
#define as_uints WIDE(as_uint)
#define load_vector(at) WIDE(vload)(0, at)

#if LANES == 4
#define LANE_NUMBERS ((Ints)(0, 1, 2, 3))
#define ROTATED(v) (v).s1230
#define EACH_LANE(f, v) f(v.s0), f(v.s1), f(v.s2), f(v.s3)
#else
#define LANE_NUMBERS ((Ints)(0, 1, 2, 3, 4, 5, 6, 7))
#define ROTATED(v) (v).s12345670
#define EACH_LANE(f, v) f(v.s0), f(v.s1), f(v.s2), f(v.s3), f(v.s4), f(v.s5), f(v.s6), f(v.s7)
#endif

// Element is a value in memory, and Raw a vector of them as loaded.
#if defined(BYTES)
#define STORED uchar
typedef uchar Element;
typedef WIDE(uchar) Raw;
#elif defined(FLOAT16)
typedef ushort Element;
typedef Floats Raw;
#else
#define STORED float
typedef float Element;
typedef Floats Raw;
#endif

#if defined(FLOAT16)
#define read_one(at) vload_half(0, (global const half*)(at))
#define read_all(at) WIDE(vload_half)(0, (global const half*)(at))
#define write_one(at, value) vstore_half_rte(value, 0, (global half*)(at))
#define write_vector(size, at, raw) vstore_half##size##_rte(raw, 0, (global half*)(at))
#else
#define read_one(at) (*(at))
#define read_all(at) EXPANDED_LOAD(STORED, LANES, at)
#define write_one(at, value) (*(at) = (value))
#define write_vector(size, at, raw) EXPANDED_STORE(STORED, size, at, raw)
#endif

// Like `take`, for an axis of `blocks` times kBlockLanes. Returns the work-item's first lane.
int take_lanes(uint* item, int blocks) {
  return take(item, blocks * (kBlockLanes / LANES)) * LANES;
}

// Counts up from `first`, and stays at `last`. Oclgrind's min and max need two vectors.
Ints lanes_up_to(int first, int last) { return min(first + LANE_NUMBERS, (Ints)(last)); }

Raw gather(global const Element* base, Ints offsets) {
#define READ_AT(offset) read_one(base + offset)
  return (Raw)(EACH_LANE(READ_AT, offsets));
}

// Reads no more than `count` elements.
Raw read_some(global const Element* at, int count) {
  if (count >= LANES) return read_all(at);
  return gather(at, lanes_up_to(0, count - 1));
}

// Writes lanes [begin, end), of which any beyond the vector are ignored. It moves the lanes about,
// as indexing them would put the vector in memory.
void write_lanes(global Element* at, Raw raw, int begin, int end) {
  if (begin == 0 && end >= LANES) {
#if LANES == 8
    write_vector(8, at, raw);
#else
    write_vector(4, at, raw);
#endif
    return;
  }
  const int count = max(end - begin, 0);
  for (int lane = 0; lane < begin; ++lane) raw = ROTATED(raw);
  at += begin;
#if LANES == 8
  if ((count & 4) != 0) {
    write_vector(4, at, raw.lo);
    raw.lo = raw.hi;
    at += 4;
  }
#endif
  if ((count & 2) != 0) {
    write_vector(2, at, raw.s01);
    raw.s01 = raw.s23;
    at += 2;
  }
  if ((count & 1) != 0) write_one(at, raw.s0);
}

#if defined(BYTES)

typedef Ints Numbers;

Ints decode(Raw raw, struct Coding coding) { return (to_ints(raw) ^ coding.flip) - coding.zero; }

float decode_one(global const Element* at, struct Coding coding) {
  return (*at ^ coding.flip) - coding.zero;
}

Raw encode(Ints steps, struct Bounds bounds) {
  const Ints stored =
      min(max(steps, (Ints)(bounds.min_steps)), (Ints)(bounds.max_steps)) + bounds.zero_point;
  return WIDE(convert_uchar)(as_uints(stored));
}

Ints wrapping_add(Ints a, Ints b) { return as_ints(as_uints(a) + as_uints(b)); }

// a * b / 2^31, with ties upward. `b` is not the lowest int.
Ints doubling_high_multiply(Ints a, Ints b) {
#if defined(HAS_LONG)
  const WIDE(long) product = WIDE(convert_long)(a) * WIDE(convert_long)(b);
  return to_ints((product + (1L << 30)) >> 31);
#else
  const Uints low = as_uints(a) * as_uints(b);
  return as_ints((as_uints(mul_hi(a, b)) << 1) + (((low >> 30) + 1) >> 1));
#endif
}

// Rounds twice, the second time with ties away from zero.
Ints rescale_each(Ints sum, Ints mantissa, Ints shift) {
  const Ints left = max(shift, (Ints)(0));
  const Ints right = left - shift;
  const Ints high = doubling_high_multiply(as_ints(as_uints(sum) << as_uints(left)), mantissa);
  const Uints unit = (Uints)(1) << as_uints(right);
  const Uints rounding = (unit - (as_uints(high) >> 31)) >> 1;
  return (high >> right) + as_ints(((as_uints(high) & (unit - 1)) + rounding) >> as_uints(right));
}

Ints rescale(Ints sum, struct Ratio ratio) {
  return rescale_each(sum, (Ints)(ratio.mantissa), (Ints)(ratio.shift));
}

#else

typedef Floats Numbers;

Floats decode(Raw raw, struct Coding coding) { return raw; }

float decode_one(global const Element* at, struct Coding coding) { return read_one(at); }

// NaN stays NaN.
Raw encode(Floats value, struct Bounds bounds) {
  const Floats raised = value < bounds.lower ? (Floats)(bounds.lower) : value;
  return raised > bounds.upper ? (Floats)(bounds.upper) : raised;
}

#endif
