// The product of integers, and the dynamic-range product. See byte_layout.h.
#include "kernels/vector/matmul/byte_outputs.h"
#include "kernels/vector/matmul/byte_products.h"
#include "kernels/vector/matmul/byte_staging.h"

namespace plumb::PLUMB_ISA {

PLUMB_FLATTEN void matmul_bytes(const KernelCall& call) {
  using namespace matmul;
  const auto p = load<MatmulParams>(call.params);
  const MatmulTile tile = locate_tile(call, p);
  const ByteLayout layout(kTraits, p);
  std::byte* const scratch = align_up(call.scratch, kCacheLine);
  std::byte* const digits = scratch + layout.digits_offset;
  const RowStager stager(p, layout);
  const ByteProducts<4> by_nibbles(p, layout);
  const ByteProducts<8> by_bytes(p, layout);
  const ByteOutputs outputs(p, call.params + sizeof p, tile, layout, scratch);

  for (Range rows = {0, 0}; rows.end < tile.rows;) {
    rows = {rows.end, min(rows.end + layout.rows, tile.rows)};
    for (std::ptrdiff_t r = 0; r < rows.size(); ++r) {
      store(
          scratch + layout.rows_offset, r,
          stager.stage(tile.left + (rows.begin + r) * p.left_stride,
                       digits + r * layout.value_bytes * layout.byte_digits * layout.digit_stride));
    }
    const std::int32_t byte_rows = rows.size() * layout.value_bytes;
    for (Range strips = {0, tile.strips.begin}; strips.end < tile.strips.end;) {
      strips = {strips.end, min(strips.end + ByteLayout::kGroupStrips, tile.strips.end)};
      const std::byte* const group = tile.right + std::ptrdiff_t{strips.begin} * p.strip_stride;
      p.right.value_bits == 4
          ? by_nibbles.multiply(digits, byte_rows, group, strips.size(), scratch)
          : by_bytes.multiply(digits, byte_rows, group, strips.size(), scratch);
      outputs.store_group(rows, strips);
    }
  }
}

}  // namespace plumb::PLUMB_ISA
