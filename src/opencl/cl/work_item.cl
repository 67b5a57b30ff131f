// How every kernel finds its operands and its work. All have the same parameters, and run over one
// dimension, so that no shape leaves a part of each work-group idle.

#include "arguments.h"

#define OPERANDS                                                       \
  global const uchar *input_memory, global const uchar *second_memory, \
      global const uchar *constant_memory, global uchar *output_memory, const struct Places places

#define INPUT(Type) ((global const Type*)(input_memory + places.input))
#define SECOND(Type) ((global const Type*)(second_memory + places.second))
#define CONSTANTS(Type) ((global const Type*)(constant_memory + places.constants))
#define OUTPUT(Type) ((global Type*)(output_memory + places.output))

// Declares `item`. Those that only fill up the last work-group leave.
#define BEGIN_ITEM(item)                        \
  if (get_global_id(0) >= places.count) return; \
  uint item = places.first + (uint)get_global_id(0)

#define UNROLLED_FOR _Pragma("unroll") for

// Splits the fastest coordinate off an item's number.
int take(uint* item, int size) {
  const uint rest = *item / (uint)size;
  const int coordinate = *item - rest * size;
  *item = rest;
  return coordinate;
}

int blocks_in(int size, int block) { return (size - 1) / block + 1; }

// For an index that may be negative.
bool within(int index, int size) { return (uint)index < (uint)size; }

// `size` values of a type, at an address that is aligned for one of them. Compilers for CPUs, which
// have the wide vectors, take a vload or vstore apart.
#if LANES == 8
#define UNALIGNED(Type, size)              \
  typedef struct __attribute__((packed)) { \
    Type##size vector;                     \
  } Unaligned##Type##size
UNALIGNED(uchar, 2);
UNALIGNED(uchar, 4);
UNALIGNED(uchar, 8);
UNALIGNED(uchar, 16);
UNALIGNED(float, 2);
UNALIGNED(float, 4);
UNALIGNED(float, 8);
#define LOAD(Type, size, at) (((global const Unaligned##Type##size*)(at))->vector)
#define STORE(Type, size, at, value) (((global Unaligned##Type##size*)(at))->vector = (value))
#else
#define LOAD(Type, size, at) vload##size(0, at)
#define STORE(Type, size, at, value) vstore##size(value, 0, at)
#endif

// Copies kChunkBytes, or `bytes` if that is less.
void copy_chunk(global uchar* target, global const uchar* source, int bytes) {
  if (bytes >= kChunkBytes) {
    STORE(uchar, 16, target, LOAD(uchar, 16, source));
  } else {
    for (int i = 0; i < bytes; ++i) target[i] = source[i];
  }
}
