// Any depthwise convolution, as a filter over flat arrays. See packing/flat_plan.h.
#pragma once

#include "kernels/vector/depthwise/adapters/transposing_loops.h"
#include "kernels/vector/depthwise/flat/staging.h"

namespace plumb::PLUMB_ISA {

template <class Math>
class FlatDepthwise {
 public:
  explicit FlatDepthwise(const KernelCall& call)
      : call_(call),
        p_(load<ConvParams>(call.params)),
        data_(call.params + sizeof p_),
        plan_(load<FlatPlan>(data_)),
        output_(p_) {}

  void run() const {
    const Tile& tile = call_.tile;
    for (std::int32_t index = 0; index < plan_.classes; ++index) {
      const auto slab = load<SlabClass>(data_ + sizeof plan_, index);
      if (slab.slabs.end <= tile.blocks.begin || slab.slabs.begin >= tile.blocks.end) continue;
      // Whole cells, where the columns have them, go straight to the output.
      const std::int32_t most_columns = slab.x.band * slab.x.phases;
      for_each_lattice(tile.rows, slab.y.phases, slab.y.band, [&](Lattice rows) {
        for (std::int32_t x = tile.columns.begin; x < tile.columns.end; x += most_columns) {
          const Range strip = {
              x, tile.columns.end - x < most_columns ? tile.columns.end : x + most_columns};
          for_each_lattice(strip, slab.x.phases, slab.x.band,
                           [&](Lattice columns) { run_band(slab, rows, columns); });
        }
      });
    }
  }

 private:
  using Sum = typename Math::Sum;
  using Factor = decltype(Math::operands(nullptr, 0));
  static constexpr VectorFormat kFormat = Math::kFormat;
  static constexpr int kCellValues = kCellVectors * kFormat.lanes();
  static constexpr std::ptrdiff_t kCellBytes = kCellValues * kFormat.factor_bytes();
  static constexpr int kMostCells = flat_tile_cells(kFormat);

  // Cells that are evenly spaced in the planes and in the output.
  struct Cells {
    const std::byte* taps;
    const std::byte* block;
    const std::byte* operands;
    std::ptrdiff_t operand_step;
    std::byte* results;
    std::ptrdiff_t result_step;
    std::int32_t count;
  };

  [[gnu::noinline]] void run_band(const SlabClass& slab, Lattice rows, Lattice columns) const {
    const FlatBand band(call_, p_, slab, rows, columns);
    const std::int32_t element = p_.element_bytes();
    const std::int32_t cell_pixels = kCellValues / slab.width;
    const std::int32_t cell_step = cell_pixels * slab.width;
    const bool direct = cell_step == kCellValues && columns.count % cell_pixels == 0 &&
                        (cell_pixels == 1 || band.output_step() == slab.width * element);
    const std::int32_t band_values = (rows.count - 1) * slab.row_size + columns.count * slab.width;
    const std::int32_t count =
        direct ? columns.count / cell_pixels : divide_up(band_values, cell_step);
    const std::byte* operands = p_.type == DType::float32 ? band.gathered() : band.converted();

    const Range blocks = call_.tile.blocks;
    const std::int32_t first =
        blocks.begin > slab.slabs.begin ? blocks.begin - slab.slabs.begin : 0;
    const std::int32_t end =
        (blocks.end < slab.slabs.end ? blocks.end : slab.slabs.end) - slab.slabs.begin;
    for (std::int32_t index = first; index < end; ++index) {
      const std::int32_t channel = slab.first_channel + index * slab.width;
      const std::byte* packed = data_ + slab.slabs_offset + index * slab.slab_bytes;
      // The planes of one input channel serve all its outputs.
      if (slab.width > 1 || index == first || channel % p_.group_outputs == 0) {
        band.gather(channel, packed);
        if (p_.type != DType::float32) convert_planes(slab, band, rows.count);
      }

      Cells cells = {data_ + slab.taps_offset,
                     packed + slab.pieces_bytes,
                     operands,
                     cell_step * kFormat.factor_bytes(),
                     band.results(),
                     cell_step * element,
                     count};
      if (!direct) {
        multiply(cells, slab.width);
        band.scatter(channel);
        continue;
      }
      cells.result_step = cell_pixels * band.output_step();
      for (std::int32_t row = 0; row < rows.count; ++row) {
        cells.operands = operands + row * slab.row_size * kFormat.factor_bytes();
        cells.results = band.output_row(row) + channel * p_.output.channel;
        multiply(cells, slab.width);
      }
    }
  }

  // Gives every gathered value a lane of its own.
  PLUMB_INLINE void convert_planes(const SlabClass& slab, const FlatBand& band,
                                   std::int32_t rows) const {
    const std::ptrdiff_t element = p_.element_bytes();
    const std::int32_t values = (rows + slab.y.halo) * slab.row_size + kCellValues;
    Math::with_converter(p_, [&](auto convert) {
      for (std::int32_t y_plane = 0; y_plane < slab.y.planes; ++y_plane) {
        for (std::int32_t x_plane = 0; x_plane < slab.x.planes; ++x_plane) {
          if constexpr (kFormat.group() > 1) {
            interleave_plane(slab, band, rows, {y_plane, x_plane}, convert);
          } else {
            const std::byte* from = band.gathered() + slab.plane_offset(y_plane, x_plane) * element;
            std::byte* to =
                band.converted() + slab.plane_offset(y_plane, x_plane) * kFormat.factor_bytes();
#pragma GCC unroll 4
            for (std::ptrdiff_t i = 0; i < values; i += kFormat.lanes()) {
              store_vector(to + i * kFormat.factor_bytes(), convert(from + i * element));
            }
          }
        }
      }
    });
  }

  // Fills each lane with the values under a group of taps, if some group starts in this plane.
  template <class Convert>
  void interleave_plane(const SlabClass& slab, const FlatBand& band, std::int32_t rows,
                        Size2D plane, const Convert& convert) const {
    constexpr std::int32_t kGroup = kFormat.group();
    const bool down = plan_.group.height > 1;
    const PlaneAxis& axis = down ? slab.y : slab.x;
    const std::int32_t filter = down ? p_.y.filter : p_.x.filter;
    const std::int32_t first_tap = down ? plane.height : plane.width;
    std::int32_t last_group = (filter - 1) / kGroup * kGroup;
    while (last_group >= 0 && axis.plane_of(last_group) != first_tap) last_group -= kGroup;
    if (last_group < 0) return;

    const std::byte* from[kGroup];
    PLUMB_UNROLL (i, kGroup) {
      // A tap that only pads the last group may have no plane. Its weight is zero.
      const std::int32_t tap =
          axis.plane_of(first_tap + i) < axis.planes ? first_tap + i : first_tap;
      from[i] = band.gathered() +
                (down ? slab.tap_offset(tap, plane.width) : slab.tap_offset(plane.height, tap));
    }
    std::byte* to = band.converted() + slab.plane_offset(plane.height, plane.width) * 4;
    const std::int32_t values =
        (rows + (down ? axis.position_of(last_group) : slab.y.halo)) * slab.row_size;
    for (std::ptrdiff_t i = 0; i < values; i += kCellValues) {
      if constexpr (kGroup == 2) {
        PLUMB_UNROLL (v, kCellVectors) {
          const Halves pairs = load_byte_pairs(from[0] + i + v * kLanes, from[1] + i + v * kLanes);
          store_vector(to + i * 4 + v * kVectorBytes,
                       convert(reinterpret_cast<const std::byte*>(&pairs)));
        }
      } else {
        U8 taps[4];
        I32 quads[4];
        PLUMB_UNROLL (t, 4) taps[t] = as<U8>(convert(from[t] + i));
        interleave_quads(taps, quads);
        PLUMB_UNROLL (v, 4) store_vector(to + i * 4 + v * kVectorBytes, quads[v]);
      }
    }
  }

  PLUMB_INLINE void multiply(Cells cells, std::int32_t width) const {
    width == 1 ? multiply<true>(cells) : multiply<false>(cells);
  }

  template <bool kBroadcast>
  PLUMB_INLINE void multiply(Cells& cells) const {
    if (Math::needs(Rescaling::general, cells.block)) {
      return multiply_tiles<1, kBroadcast, Math::kGeneral>(cells);
    }
    // Cells of an odd width overlap, so their tiles cannot use constant offsets.
    if (cells.operand_step == kCellBytes && cells.count >= kMostCells) {
      Math::needs(Rescaling::rectified, cells.block)
          ? multiply_tiles<kMostCells, kBroadcast, Math::kRectified>(cells)
          : multiply_tiles<kMostCells, kBroadcast, Math::kTwoSided>(cells);
    }
    if (cells.operand_step == kCellBytes && cells.count >= 2)
      multiply_tiles<2, kBroadcast, Math::kTwoSided>(cells);
    if (cells.count > 0) multiply_tiles<1, kBroadcast, Math::kTwoSided>(cells);
  }

  // Takes as many whole tiles as there are off the front of `cells`.
  template <int kCells, bool kBroadcast, Rescaling kRescaling>
  [[gnu::noinline, gnu::flatten]] void multiply_tiles(Cells& cells) const {
    using Constants = Block<Math::kScheme, kCellVectors, kBroadcast>;
    Cells rest = cells;
    const Constants block = {rest.block};
    for (; rest.count >= kCells; rest.count -= kCells) {
      Sum sums[kCells][kCellVectors];
      PLUMB_UNROLL (c, kCells) {
        PLUMB_UNROLL (v, kCellVectors) {
          sums[c][v] = Math::start(block, v);
        }
      }
      const std::byte* packed = block.first_step();
      std::ptrdiff_t step = 0;
      do {
        const std::byte* operands = opaque(rest.operands + load<std::int32_t>(rest.taps, step));
        // NEON loads two adjacent vectors in one instruction.
        constexpr int kAtOnce = kFormat.is_neon() ? 2 : 1;
        PLUMB_UNROLL (part, kCellVectors / kAtOnce) {
          const int v = part * kAtOnce;
          Factor weights[kAtOnce];
          Factor data[kAtOnce];
          PLUMB_UNROLL (i, kAtOnce) weights[i] = Math::template weights<Constants>(packed, v + i);
          PLUMB_UNROLL (c, kCells) {
            PLUMB_UNROLL (i, kAtOnce) data[i] = Math::operands(operands + c * kCellBytes, v + i);
            PLUMB_UNROLL (i, kAtOnce) {
              sums[c][v + i] = Math::accumulate(sums[c][v + i], data[i], weights[i]);
            }
          }
        }
        packed += Constants::kStepBytes;
      } while (++step < plan_.steps);
      PLUMB_UNROLL (c, kCells) {
        PLUMB_UNROLL (v, kCellVectors) sums[c][v] = in_register(sums[c][v]);
      }
      output_.template store<kRescaling>(
          sums, block, [&](int c) { return rest.results + c * rest.result_step; },
          std::integral_constant<int, kCellValues>());
      rest.operands += kCells * rest.operand_step;
      rest.results += kCells * rest.result_step;
    }
    cells = rest;
  }

  const KernelCall& call_;
  const ConvParams p_;
  const std::byte* const data_;
  const FlatPlan plan_;
  const typename Math::Output output_;
};

template <class Math>
PLUMB_INLINE void run_flat_depthwise(const KernelCall& call) {
  run_transposing(call, [](const KernelCall& inner) { FlatDepthwise<Math>(inner).run(); });
}

}  // namespace plumb::PLUMB_ISA
