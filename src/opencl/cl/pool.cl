// NHWC pooling. A work-item computes LANES channels of one output.
//
//   TEAM     A whole work-group does so instead. Large windows have too few outputs to fill a GPU.

#include "combination.cl"

kernel void pool(OPERANDS, const struct PoolArguments p) {
#if defined(TEAM)
  uint item = places.first + (uint)get_group_id(0);
  const int member = get_local_id(0);
  const int members = get_local_size(0);
#else
  BEGIN_ITEM(item);
  const int member = 0;
  const int members = 1;
#endif
  const int channel = take_lanes(&item, blocks_in(p.channels, kBlockLanes));
  const int count = p.channels - channel;
  global Element* output = OUTPUT(Element) + item * p.channels + channel;
  const int x = take(&item, p.x.output) * p.x.stride - p.x.pad;
  const int y = take(&item, p.y.output) * p.y.stride - p.y.pad;
  const int left = max(x, 0);
  const int top = max(y, 0);
  const int columns = min(x + p.x.filter, p.x.input) - left;
  const int rows = count > 0 ? min(y + p.y.filter, p.y.input) - top : 0;

  const int function = p.combination.function;
  Numbers total = neutral(function);
  for (int row = 0; row < rows; ++row) {
    const int first_pixel = (item * p.y.input + top + row) * p.x.input + left;
    for (int column = member; column < columns; column += members) {
      const Raw raw =
          read_some(INPUT(Element) + (first_pixel + column) * p.channels + channel, count);
      total = combined(function, total, decode(raw, p.combination.coding));
    }
  }

#if defined(TEAM)
  local Numbers shares[kMaxTeamSize];
  shares[member] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (member != 0) return;
  for (int other = 1; other < members; ++other) total = combined(function, total, shares[other]);
#endif
  if (count > 0) write_lanes(output, conclude(total, rows * columns, p.combination), 0, count);
}
