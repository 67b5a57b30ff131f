#include "kernels/vector/depthwise/adapters/transposing_loops.h"

#include "kernels/vector/common/matrix_transpose.h"

namespace plumb::PLUMB_ISA::transposing {

void run(const KernelCall& call, KernelFunction* inner_kernel) {
  const auto p = load<ConvParams>(call.params);
  const auto layout = load<MemoryLayout>(call.params + sizeof p);
  const std::ptrdiff_t element = p.element_bytes();
  Transposer* const transposer = transposer_for(element);
  // Calls visit(y, pixels) for each run of adjacent pixels in a plane.
  const auto for_each_run = [&](std::int32_t rows, std::int32_t columns, const ByteStrides& strides,
                                const auto& visit) {
    if (strides.row == columns * element) return visit(0, rows * columns);
    for (std::int32_t y = 0; y < rows; ++y) visit(y, columns);
  };

  std::byte* const inputs = align_up(call.scratch, kCacheLine);
  std::byte* const results = inputs + layout.inputs_bytes;
  const OutputRows inner_output = {results};
  for (std::ptrdiff_t block = call.tile.blocks.begin; block < call.tile.blocks.end; ++block) {
    const bool is_last = block + 1 == layout.blocks;
    const std::byte* const params =
        call.params + sizeof p + (is_last ? layout.last_params_offset : sizeof layout);
    const InputRows inner_inputs[] = {{inputs},
                                      {packed_weights(call) + block * layout.block_bytes}};
    const auto inner = load<ConvParams>(params);
    const std::ptrdiff_t channel = block * layout.block_channels;
    for_each_run(p.y.input, p.x.input, p.input, [&](std::int32_t y, std::int32_t pixels) {
      transposer({inputs + y * inner.input.row, inner.input.column, inner.groups},
                 {call.inputs[0].row(call.tile.image, y, p.input) + channel * p.input.channel,
                  p.input.channel, pixels});
    });
    inner_kernel({params, inner_inputs, &inner_output, results + layout.results_bytes,
                  is_last ? layout.last_tile : layout.tile});
    for_each_run(p.y.output, p.x.output, p.output, [&](std::int32_t y, std::int32_t pixels) {
      transposer({call.outputs[0].row(call.tile.image, y, p.output) +
                      channel * p.group_outputs * p.output.channel,
                  p.output.channel, pixels},
                 {results + y * inner.output.row, inner.output.column, inner.output_channels()});
    });
  }
}

}  // namespace plumb::PLUMB_ISA::transposing
