#include "kernels/vector/depthwise/flat/staging.h"

#include "core/check.h"
#include "kernels/vector/common/padding.h"
#include "kernels/vector/common/pixel_copy.h"

namespace plumb::PLUMB_ISA::flat {
namespace {

// Copies `columns` pixels of each row. Where both sides are dense, a row is one piece.
template <class To, class From>
PLUMB_INLINE void copy_rows(Range rows, std::ptrdiff_t columns, std::ptrdiff_t pixel_bytes,
                            const To& to_row, std::ptrdiff_t to_stride, const From& from_row,
                            std::ptrdiff_t from_stride) {
  if (to_stride == pixel_bytes && from_stride == pixel_bytes) {
    with_copier(columns * pixel_bytes, [=](auto copy) {
      for (std::int32_t row = rows.begin; row < rows.end; ++row) copy(to_row(row), from_row(row));
    });
    return;
  }
  with_copier(pixel_bytes, [=](auto copy) {
    for (std::int32_t row = rows.begin; row < rows.end; ++row) {
      copy_along(to_row(row), from_row(row), {columns, to_stride, from_stride}, copy);
    }
  });
}

// Copies `count` pixels, each a T, from every other position. It reads nothing past the last one.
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

StagedTile::StagedTile(const KernelCall& call, const ConvParams& p, const BlockShape& shape,
                       StridedRange rows, StridedRange columns)
    : p_(p),
      shape_(shape),
      rows_(rows),
      columns_(columns),
      plane_rows_(rows.count + shape.y.halo),
      pixel_bytes_(shape.width * p.element_bytes()),
      row_bytes_(shape.row_values * p.element_bytes()),
      source_stride_(source_stride(p, shape)),
      output_rows_(align_up(call.scratch, kCacheLine)),
      input_rows_(output_rows_ + rows.count * sizeof(std::byte*)),
      gathered_(output_rows_ + shape.addresses_bytes) {
  PLUMB_DCHECK(rows.count <= shape.y.tile_outputs && columns.count <= shape.x.tile_outputs);
  for (std::int32_t row = 0; row < rows.count; ++row) {
    store(output_rows_, row,
          call.outputs[0].row(call.tile.image, rows[row], p.output) +
              columns.first * p.output.column);
  }
  // The fill goes a chunk past the rows. Lanes that compute no output read that far, and a stale
  // subnormal float there would slow down the whole vector.
  const std::ptrdiff_t plane_bytes =
      plane_rows_ * row_bytes_ + kChunkVectors * kLanes * p.element_bytes();
  for (std::int32_t y_plane = 0; y_plane < shape.y.planes; ++y_plane) {
    const std::int32_t first = p.y.source(rows.first, y_plane);
    const Range inside = unpadded(p.y, first, shape.y.input_spacing, plane_rows_);
    for (std::int32_t row = inside.begin; row < inside.end; ++row) {
      store(input_rows_, y_plane * plane_rows_ + row,
            call.inputs[0].row(call.tile.image, first + row * shape.y.input_spacing, p.input));
    }
    for (std::int32_t x_plane = 0; x_plane < shape.x.planes; ++x_plane) {
      fill_vectors(gathered_ + shape.plane_offset(y_plane, x_plane) * p.element_bytes(),
                   plane_bytes, stored_padding(p));
    }
  }
}

template <class Visit>
PLUMB_INLINE void StagedTile::for_each_region(const Visit& visit) const {
  // The planes after that of the filter's last tap have one tap fewer, and so a shorter halo. The
  // rest of it must not be gathered, as a ring of input rows may not hold those rows.
  const auto positions = [](const WindowAxis& window, const PlaneAxis& axis, std::int32_t plane,
                            std::int32_t outputs) {
    const bool is_short = plane > 0 && plane > axis.plane_of(window.filter - 1);
    return outputs + axis.halo - (is_short ? axis.tap_shift : 0);
  };
  for (std::int32_t x_plane = 0; x_plane < shape_.x.planes; ++x_plane) {
    const std::int32_t first = p_.x.source(columns_.first, x_plane);
    const Range columns = unpadded(p_.x, first, shape_.x.input_spacing,
                                   positions(p_.x, shape_.x, x_plane, columns_.count));
    if (columns.empty()) continue;
    for (std::int32_t y_plane = 0; y_plane < shape_.y.planes; ++y_plane) {
      visit(Region{input_rows_ + y_plane * plane_rows_ * sizeof(std::byte*),
                   unpadded(p_.y, p_.y.source(rows_.first, y_plane), shape_.y.input_spacing,
                            positions(p_.y, shape_.y, y_plane, rows_.count)),
                   std::ptrdiff_t{first + columns.begin * shape_.x.input_spacing} * p_.input.column,
                   columns.size(),
                   gathered_ + shape_.plane_offset(y_plane, x_plane) * p_.element_bytes() +
                       columns.begin * pixel_bytes_});
    }
  }
}

void StagedTile::gather_piece(const Region& region, const GatherPiece& piece,
                              std::ptrdiff_t offset) const {
  constexpr std::ptrdiff_t kBytes = GatherPiece::kBytes;
  const auto indices = load_vector<Bytes16>(reinterpret_cast<const std::byte*>(piece.indices));
  const std::ptrdiff_t from_stride = piece.pixels * source_stride_;
  const std::ptrdiff_t to_stride = piece.pixels * pixel_bytes_;
  const std::ptrdiff_t from_bytes = (region.columns - 1) * source_stride_ + piece.source_bytes;
  const std::ptrdiff_t to_bytes = (region.columns - 1) * pixel_bytes_ + piece.bytes;
  // This many shuffles of a row can load and store all their bytes without passing its end.
  const auto whole =
      static_cast<std::int32_t>(from_bytes < kBytes || to_bytes < kBytes
                                    ? 0
                                    : 1 + min(static_cast<std::uint32_t>(from_bytes - kBytes) /
                                                  static_cast<std::uint32_t>(from_stride),
                                              static_cast<std::uint32_t>(to_bytes - kBytes) /
                                                  static_cast<std::uint32_t>(to_stride)));
  for (std::int32_t row = region.rows.begin; row < region.rows.end; ++row) {
    const std::byte* from =
        load<const std::byte*>(region.sources, row) + region.source_offset + piece.source;
    std::byte* to = region.target + row * row_bytes_ + offset;
    std::ptrdiff_t read = 0;
    std::ptrdiff_t written = 0;
    PLUMB_UNROLL_BY(4)
    for (std::ptrdiff_t i = 0; i < whole; ++i, read += from_stride, written += to_stride) {
      store_vector(to + written, shuffle_bytes(load_vector<Bytes16>(from + read), indices));
    }
    for (; written < to_bytes; read += from_stride, written += to_stride) {
      store_first(to + written,
                  shuffle_bytes(load_first<Bytes16>(from + read, from_bytes - read), indices),
                  to_bytes - written);
    }
  }
}

template <class T>
PLUMB_NOINLINE void StagedTile::gather_every_other(const Region& region,
                                                   std::ptrdiff_t offset) const {
  for (std::int32_t row = region.rows.begin; row < region.rows.end; ++row) {
    copy_every_other<T>(region.target + row * row_bytes_,
                        load<const std::byte*>(region.sources, row) + offset, region.columns);
  }
}

void StagedTile::gather(std::int32_t channel, const std::byte* pieces) const {
  for_each_region([&](const Region& region) {
    const std::int32_t source = p_.group_outputs == 1 ? channel : channel / p_.group_outputs;
    const std::ptrdiff_t offset = region.source_offset + source * p_.input.channel;
    // A stride of 2 over small, dense pixels has a quicker way, which takes whole vectors.
    if (source_stride_ == 2 * pixel_bytes_ && (p_.group_outputs == 1 || shape_.width == 1)) {
      if (pixel_bytes_ == 1) return gather_every_other<std::uint8_t>(region, offset);
      if (pixel_bytes_ == 2) return gather_every_other<std::uint16_t>(region, offset);
      if (pixel_bytes_ == 4) return gather_every_other<std::uint32_t>(region, offset);
      if (pixel_bytes_ == 8) return gather_every_other<std::uint64_t>(region, offset);
    }
    // The last piece goes first, because if it is short it spills into the next pixel's first
    // piece.
    for (std::int32_t index = shape_.pieces - 1; index >= 0; --index) {
      gather_piece(region, load<GatherPiece>(pieces, index), index * GatherPiece::kBytes);
    }
    if (shape_.pieces > 0) return;
    copy_rows(
        region.rows, region.columns, pixel_bytes_,
        [target = region.target, stride = row_bytes_](std::int32_t row) {
          return target + row * stride;
        },
        pixel_bytes_,
        [sources = region.sources, offset](std::int32_t row) {
          return load<const std::byte*>(sources, row) + offset;
        },
        source_stride_);
  });
}

void StagedTile::scatter(std::int32_t channel) const {
  const std::ptrdiff_t offset = channel * p_.output.channel;
  copy_rows(
      {0, rows_.count}, columns_.count, pixel_bytes_,
      [rows = output_rows_, offset](std::int32_t row) {
        return load<std::byte*>(rows, row) + offset;
      },
      output_stride(),
      [results = results(), stride = row_bytes_](std::int32_t row) {
        return results + row * stride;
      },
      pixel_bytes_);
}

}  // namespace plumb::PLUMB_ISA::flat
