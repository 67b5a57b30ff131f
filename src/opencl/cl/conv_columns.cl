// A vector of columns in NCHW.
//
//   UNIT_STRIDE or DOUBLE_STRIDE     The columns are adjacent, or every other. Else any.

#include "conv_sums.cl"

typedef struct {
  int first;     // The input column under lane 0, which may be padding.
  Ints nearest;  // For each lane, a column that exists.
  Ints inside;   // Whether that is the lane's own.
} Columns;

// Under tap `kx` of the outputs from `x` on.
Columns columns_at(struct Axis axis, int x, int kx) {
  const Ints columns =
      lanes_up_to(x, axis.output - 1) * axis.stride - axis.pad + kx * axis.dilation;
  const Ints nearest = min(max(columns, (Ints)(0)), (Ints)(axis.input - 1));
  return (Columns){columns.s0, nearest, nearest == columns};
}

Raw read_every_other(global const Element* at) {
#if defined(BYTES) && LANES == 8
  // CPUs narrow words faster than they pick bytes.
  return convert_uchar8(as_ushort8(LOAD(uchar, 16, at)));
#else
  return (Raw)(read_all(at).even, read_all(at + LANES).even);
#endif
}

// `line` is where a row starts in the tensor. A vector may run past the row's ends, as long as it
// stays in the tensor, so only the tensor's own ends need a gather.
Raw read_columns(global const Element* tensor, int span, int line, Columns columns) {
  const uint at = (uint)line + columns.first;
#if defined(UNIT_STRIDE)
  if (at < (uint)max(span - LANES + 1, 0)) return read_all(tensor + at);
#elif defined(DOUBLE_STRIDE)
  if (at < (uint)max(span - 2 * LANES + 1, 0)) return read_every_other(tensor + at);
#endif
  return gather(tensor + line, columns.nearest);
}

Floats load_columns(global const Element* tensor, int span, int line, Columns columns,
                    struct Coding coding) {
  const Floats values = real_values(read_columns(tensor, span, line, columns), coding);
  return WIDE(as_float)(as_ints(values) & columns.inside);
}
