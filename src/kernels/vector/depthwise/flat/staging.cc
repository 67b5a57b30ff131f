#include "kernels/vector/depthwise/flat/staging.h"

#include "kernels/vector/common/pixel_copy.h"

namespace plumb::PLUMB_ISA {
namespace {

// Copies `columns` pixels of each row. Where both sides are dense, a row is one piece.
template <class To, class From>
PLUMB_INLINE void copy_rows(Range rows, std::ptrdiff_t columns, std::ptrdiff_t pixel_bytes,
                            const To& to_row, std::ptrdiff_t to_step, const From& from_row,
                            std::ptrdiff_t from_step) {
  if (to_step == pixel_bytes && from_step == pixel_bytes) {
    with_copier(columns * pixel_bytes, [=](auto copy) {
      for (std::int32_t row = rows.begin; row < rows.end; ++row) copy(to_row(row), from_row(row));
    });
    return;
  }
  with_copier(pixel_bytes, [=](auto copy) {
    for (std::int32_t row = rows.begin; row < rows.end; ++row) {
      copy_along(to_row(row), from_row(row), {columns, to_step, from_step}, copy);
    }
  });
}

// Copies the first, third and further odd ones of some pixels, each a T.
template <class T>
PLUMB_INLINE void copy_every_other(std::byte* to, const std::byte* from, std::ptrdiff_t count) {
  using V = Vector<T>;
  const auto pick = []<int... kLane>(V low, V high, std::integer_sequence<int, kLane...>) {
    return __builtin_shufflevector(low, high, 2 * kLane...);
  };
  constexpr auto kLaneList = std::make_integer_sequence<int, kVectorBytes / sizeof(T)>();
  std::ptrdiff_t left = count * sizeof(T);
  for (; left > kVectorBytes; left -= kVectorBytes, to += kVectorBytes, from += 2 * kVectorBytes) {
    store_vector(to, pick(load_vector<V>(from), load_vector<V>(from + kVectorBytes), kLaneList));
  }
  const std::ptrdiff_t readable = 2 * left - sizeof(T);
  const V high =
      readable > kVectorBytes ? load_first<V>(from + kVectorBytes, readable - kVectorBytes) : V{};
  store_first(to, pick(load_first<V>(from, readable), high, kLaneList), left);
}

}  // namespace

FlatBand::FlatBand(const KernelCall& call, const ConvParams& p, const SlabClass& slab, Lattice rows,
                   Lattice columns)
    : p_(p),
      slab_(slab),
      rows_(rows),
      columns_(columns),
      plane_rows_(rows.count + slab.y.halo),
      pixel_bytes_(slab.width * p.element_bytes()),
      row_bytes_(slab.row_size * p.element_bytes()),
      source_step_(std::ptrdiff_t{slab.x.spacing} * p.input.column),
      output_rows_(align_up(call.scratch, kCacheLine)),
      input_rows_(output_rows_ + rows.count * sizeof(std::byte*)),
      gathered_(output_rows_ + slab.pointers_bytes) {
  for (std::int32_t row = 0; row < rows.count; ++row) {
    store(output_rows_, row,
          call.outputs[0].row(call.tile.image, rows[row], p.output) +
              columns.first * p.output.column);
  }
  // Lanes that compute no output read the rest of a plane too, and must not meet a subnormal there.
  const std::ptrdiff_t plane_bytes =
      plane_rows_ * row_bytes_ + kCellVectors * kLanes * p.element_bytes();
  for (std::int32_t y_plane = 0; y_plane < slab.y.planes; ++y_plane) {
    const std::int32_t first = p.y.source(rows.first, y_plane);
    const Range real = inside(p.y, first, slab.y.spacing, plane_rows_);
    for (std::int32_t row = real.begin; row < real.end; ++row) {
      store(input_rows_, y_plane * plane_rows_ + row,
            call.inputs[0].row(call.tile.image, first + row * slab.y.spacing, p.input));
    }
    for (std::int32_t x_plane = 0; x_plane < slab.x.planes; ++x_plane) {
      fill_vectors(gathered_ + slab.plane_offset(y_plane, x_plane) * p.element_bytes(), plane_bytes,
                   stored_padding(p));
    }
  }
}

template <class Visit>
PLUMB_INLINE void FlatBand::for_each_region(const Visit& visit) const {
  // A plane that the last taps do not use needs one position fewer. A ring may not hold that row.
  const auto positions = [](const WindowAxis& window, const PlaneAxis& axis, std::int32_t plane,
                            std::int32_t outputs) {
    const bool is_short = plane > 0 && plane > axis.plane_of(window.filter - 1);
    return outputs + axis.halo - (is_short ? axis.shift : 0);
  };
  for (std::int32_t x_plane = 0; x_plane < slab_.x.planes; ++x_plane) {
    const std::int32_t first = p_.x.source(columns_.first, x_plane);
    const Range columns =
        inside(p_.x, first, slab_.x.spacing, positions(p_.x, slab_.x, x_plane, columns_.count));
    if (columns.empty()) continue;
    for (std::int32_t y_plane = 0; y_plane < slab_.y.planes; ++y_plane) {
      visit(Region{input_rows_ + y_plane * plane_rows_ * sizeof(std::byte*),
                   inside(p_.y, p_.y.source(rows_.first, y_plane), slab_.y.spacing,
                          positions(p_.y, slab_.y, y_plane, rows_.count)),
                   std::ptrdiff_t{first + columns.begin * slab_.x.spacing} * p_.input.column,
                   columns.size(),
                   gathered_ + slab_.plane_offset(y_plane, x_plane) * p_.element_bytes() +
                       columns.begin * pixel_bytes_});
    }
  }
}

void FlatBand::shuffle_region(const Region& region, const GatherPiece& piece,
                              std::ptrdiff_t offset) const {
  const auto indices = load_vector<Bytes16>(reinterpret_cast<const std::byte*>(piece.indices));
  const std::ptrdiff_t from_step = piece.pixels * source_step_;
  const std::ptrdiff_t to_step = piece.pixels * pixel_bytes_;
  const std::ptrdiff_t from_bytes = (region.columns - 1) * source_step_ + piece.source_bytes;
  const std::ptrdiff_t to_bytes = (region.columns - 1) * pixel_bytes_ + piece.bytes;
  // Shuffles that may load and store all 16 bytes.
  const auto whole = static_cast<std::int32_t>(
      from_bytes < 16 || to_bytes < 16 ? 0
                                       : 1 + min(static_cast<std::uint32_t>(from_bytes - 16) /
                                                     static_cast<std::uint32_t>(from_step),
                                                 static_cast<std::uint32_t>(to_bytes - 16) /
                                                     static_cast<std::uint32_t>(to_step)));
  for (std::int32_t row = region.rows.begin; row < region.rows.end; ++row) {
    const std::byte* from =
        load<const std::byte*>(region.sources, row) + region.source_offset + piece.source;
    std::byte* to = region.corner + row * row_bytes_ + offset;
    std::ptrdiff_t read = 0;
    std::ptrdiff_t written = 0;
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 0; i < whole; ++i, read += from_step, written += to_step) {
      store_vector(to + written, shuffle_bytes(load_vector<Bytes16>(from + read), indices));
    }
    for (; written < to_bytes; read += from_step, written += to_step) {
      store_first(to + written,
                  shuffle_bytes(load_first<Bytes16>(from + read, from_bytes - read), indices),
                  to_bytes - written);
    }
  }
}

template <class T>
[[gnu::noinline]] void FlatBand::halve_region(const Region& region, std::ptrdiff_t offset) const {
  for (std::int32_t row = region.rows.begin; row < region.rows.end; ++row) {
    copy_every_other<T>(region.corner + row * row_bytes_,
                        load<const std::byte*>(region.sources, row) + offset, region.columns);
  }
}

void FlatBand::gather(std::int32_t channel, const std::byte* pieces) const {
  for_each_region([&](const Region& region) {
    const std::int32_t source = p_.group_outputs == 1 ? channel : channel / p_.group_outputs;
    const std::ptrdiff_t offset = region.source_offset + source * p_.input.channel;
    if (source_step_ == 2 * pixel_bytes_ && (p_.group_outputs == 1 || slab_.width == 1)) {
      if (pixel_bytes_ == 1) return halve_region<std::uint8_t>(region, offset);
      if (pixel_bytes_ == 2) return halve_region<std::uint16_t>(region, offset);
      if (pixel_bytes_ == 4) return halve_region<std::uint32_t>(region, offset);
      if (pixel_bytes_ == 8) return halve_region<std::uint64_t>(region, offset);
    }
    // Backwards, because a short last piece spills into the next pixel's first.
    for (std::int32_t index = slab_.pieces - 1; index >= 0; --index) {
      shuffle_region(region, load<GatherPiece>(pieces, index), index * 16);
    }
    if (slab_.pieces > 0) return;
    copy_rows(
        region.rows, region.columns, pixel_bytes_,
        [corner = region.corner, step = row_bytes_](std::int32_t row) {
          return corner + row * step;
        },
        pixel_bytes_,
        [sources = region.sources, offset](std::int32_t row) {
          return load<const std::byte*>(sources, row) + offset;
        },
        source_step_);
  });
}

void FlatBand::scatter(std::int32_t channel) const {
  const std::ptrdiff_t offset = channel * p_.output.channel;
  copy_rows(
      {0, rows_.count}, columns_.count, pixel_bytes_,
      [rows = output_rows_, offset](std::int32_t row) {
        return load<std::byte*>(rows, row) + offset;
      },
      output_step(),
      [results = results(), step = row_bytes_](std::int32_t row) { return results + row * step; },
      pixel_bytes_);
}

}  // namespace plumb::PLUMB_ISA
