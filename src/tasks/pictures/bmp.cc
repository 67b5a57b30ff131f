// Windows and OS/2 bitmaps. No small, well-kept library reads them all, so this does.
//
//   | file header | info header | masks, if not in the info header | palette | ... | pixels |
//
// A pixel of up to 8 bits is an index into the palette, and such pixels may be run-length encoded.
// In a wider pixel, a mask selects the bits of each channel. Rows are padded to 4 bytes, and go
// from the bottom up unless the height is negative.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "core/bytes.h"
#include "tasks/pictures/decoders.h"

namespace plumb::tasks {
namespace {

enum class BmpEncoding : std::uint32_t { plain, runs8, runs4, masks, alpha_masks = 6 };

constexpr std::size_t kBmpFileHeaderBytes = 14;
// The info header has grown with each version, and starts with its own size.
constexpr std::size_t kBmpCoreHeaderBytes = 12;  // The first, with sizes of 16 bits.
constexpr std::size_t kBmpBasicHeaderBytes = 40;
constexpr std::size_t kBmpAlphaHeaderBytes = 56;  // The first to hold all four masks.

struct BmpHeader {
  int width = 0;
  int height = 0;
  bool top_down = false;
  int bits = 0;  // For each pixel.
  BmpEncoding encoding = BmpEncoding::plain;
  std::array<std::uint32_t, 4> masks = {};  // Red, green, blue and alpha.
  Palette palette = {};
  std::string_view pixels = {};

  // Where the file's row number `row` lies in the picture.
  [[nodiscard]] int y_of(int row) const { return top_down ? row : height - 1 - row; }
  [[nodiscard]] bool has_runs() const {
    return encoding == BmpEncoding::runs8 || encoding == BmpEncoding::runs4;
  }
  [[nodiscard]] std::size_t row_bytes() const {
    return divide_up(std::size_t{1} * width * bits, 8);
  }
  [[nodiscard]] std::string_view stored_row(int row) const {
    return pixels.substr(row * round_up(row_bytes(), 4));
  }
};

// A little-endian number. Bytes beyond the end read as 0.
std::uint32_t bmp_number(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint32_t number = 0;
  if (at < bytes.size()) bytes.copy(reinterpret_cast<char*>(&number), size, at);
  return number;
}

// Item `position` of indices that are packed from each byte's high bits down.
std::uint8_t packed_index(std::string_view bytes, std::size_t position, int bits) {
  const std::size_t bit = position * bits;
  return static_cast<std::uint8_t>(bytes[bit / 8]) >> (8 - bits - bit % 8) & ((1 << bits) - 1);
}

bool is_known_bmp_encoding(BmpEncoding encoding, int bits) {
  switch (encoding) {
    case BmpEncoding::plain:
      return bits == 24 || (bits <= 32 && std::has_single_bit(static_cast<unsigned>(bits)));
    case BmpEncoding::runs8:
      return bits == 8;
    case BmpEncoding::runs4:
      return bits == 4;
    case BmpEncoding::masks:
    case BmpEncoding::alpha_masks:
      return bits == 16 || bits == 24 || bits == 32;
  }
  return false;
}

// `info` runs from the start of the info header to the pixels.
void read_bmp_colours(std::string_view info, std::size_t info_bytes, BmpHeader& header) {
  if (header.bits <= 8) {
    const std::size_t entry_bytes = info_bytes == kBmpCoreHeaderBytes ? 3 : 4;
    for (std::size_t index = 0; index < header.palette.size(); ++index) {
      for (std::size_t channel = 0; channel < 3; ++channel) {  // They are stored blue first.
        header.palette[index][2 - channel] =
            bmp_number(info, info_bytes + index * entry_bytes + channel, 1);
      }
    }
  } else if (header.encoding != BmpEncoding::plain) {
    const bool has_alpha =
        info_bytes >= kBmpAlphaHeaderBytes || header.encoding == BmpEncoding::alpha_masks;
    for (std::size_t channel = 0; channel < (has_alpha ? 4 : 3); ++channel) {
      header.masks[channel] = bmp_number(info, kBmpBasicHeaderBytes + 4 * channel, 4);
    }
  } else if (header.bits == 16) {
    header.masks = {0x7c00, 0x3e0, 0x1f, 0};
  } else {
    header.masks = {0xff0000, 0xff00, 0xff, header.bits == 32 ? 0xff000000 : 0};
  }
}

Outcome<BmpHeader> read_bmp_header(std::string_view file) {
  const std::size_t pixels_at = bmp_number(file, 10, 4);
  const std::size_t info_bytes = bmp_number(file, kBmpFileHeaderBytes, 4);
  if (file.size() < std::max(pixels_at, kBmpFileHeaderBytes + kBmpCoreHeaderBytes)) {
    return truncated_picture();
  }
  if (info_bytes < kBmpCoreHeaderBytes || pixels_at < kBmpFileHeaderBytes + info_bytes) {
    return damaged_picture("its header is malformed");
  }
  const std::string_view info = file.substr(0, pixels_at).substr(kBmpFileHeaderBytes);
  const std::size_t size_bytes = info_bytes == kBmpCoreHeaderBytes ? 2 : 4;
  const auto field = [&](std::size_t at, std::size_t size) {
    return static_cast<std::int32_t>(bmp_number(info.substr(0, info_bytes), at, size));
  };
  const std::int64_t height = field(4 + size_bytes, size_bytes);
  PLUMB_TRY(check_picture_size(field(4, size_bytes), std::abs(height)));
  BmpHeader header = {.width = field(4, size_bytes),
                      .height = static_cast<int>(std::abs(height)),
                      .top_down = height < 0,
                      .bits = field(6 + 2 * size_bytes, 2),
                      .encoding = static_cast<BmpEncoding>(field(16, 4)),
                      .pixels = file.substr(pixels_at)};
  if (!is_known_bmp_encoding(header.encoding, header.bits)) {
    return refusal("the picture is a rare kind of BMP, with compression ", field(16, 4), " and ",
                   header.bits, " bits a pixel; save it as PNG");
  }
  if (header.bits <= 8 && info.size() == info_bytes) return damaged_picture("it has no palette");
  read_bmp_colours(info, info_bytes, header);
  const std::size_t plain_bytes =
      (header.height - 1) * round_up(header.row_bytes(), 4) + header.row_bytes();
  if (!header.has_runs() && header.pixels.size() < plain_bytes) return truncated_picture();
  return header;
}

Picture read_plain_indices(const BmpHeader& header) {
  Picture indices = Picture::blank(header.width, header.height, 1);
  for (int row = 0; row < header.height; ++row) {
    const std::string_view bytes = header.stored_row(row);
    for (int x = 0; x < header.width; ++x) {
      indices.pixels[indices.offset(x, header.y_of(row))] = packed_index(bytes, x, header.bits);
    }
  }
  return indices;
}

// The stream is made of pairs of bytes. A pair is a count and a byte of indices to repeat, or else
// 0 and a command. A command above 2 is the count of the plain indices that follow it. Pixels that
// the stream skips keep index 0.
Outcome<Picture> read_index_runs(const BmpHeader& header) {
  enum : std::uint8_t { kEndOfRow, kEndOfPicture, kSkip };
  Picture indices = Picture::blank(header.width, header.height, 1);
  std::string_view rest = header.pixels;
  std::int64_t x = 0;
  int row = 0;
  const auto put = [&](std::uint8_t index) {  // Some writers encode a row's padding too.
    if (x < header.width) indices.pixels[indices.offset(x, header.y_of(row))] = index;
    ++x;
  };
  while (row < header.height) {
    if (rest.size() < 2) return truncated_picture();
    const std::uint8_t repeats = rest[0];
    const std::uint8_t command = rest[1];
    const std::string_view repeated = rest.substr(1, 1);
    rest.remove_prefix(2);
    if (repeats != 0) {
      for (int i = 0; i < repeats; ++i)
        put(packed_index(repeated, i % (8 / header.bits), header.bits));
    } else if (command == kEndOfPicture) {
      break;
    } else if (command == kEndOfRow) {
      x = 0;
      ++row;
    } else if (command == kSkip) {
      if (rest.size() < 2) return truncated_picture();
      x += bmp_number(rest, 0, 1);
      row += static_cast<int>(bmp_number(rest, 1, 1));
      rest.remove_prefix(2);
    } else {
      const std::size_t bytes = round_up(divide_up(command * header.bits, 8), 2);
      if (rest.size() < bytes) return truncated_picture();
      for (int i = 0; i < command; ++i) put(packed_index(rest, i, header.bits));
      rest.remove_prefix(bytes);
    }
  }
  return indices;
}

Picture read_masked_pixels(const BmpHeader& header) {
  const int pixel_bytes = header.bits / 8;
  Picture picture = Picture::blank(header.width, header.height, header.masks[3] != 0 ? 4 : 3);
  std::uint32_t set_bits = 0;
  for (int row = 0; row < header.height; ++row) {
    const std::string_view bytes = header.stored_row(row);
    std::uint8_t* to = &picture.pixels[picture.offset(0, header.y_of(row))];
    for (int x = 0; x < header.width; ++x) {
      const std::uint32_t pixel = bmp_number(bytes, std::size_t{1} * x * pixel_bytes, pixel_bytes);
      set_bits |= pixel;
      for (int channel = 0; channel < picture.channels; ++channel) {
        const std::uint64_t mask = header.masks[channel];
        *to++ = mask == 0 ? 0 : (pixel & mask) * 255 / mask;
      }
    }
  }
  // Most writers of 32 bits leave the fourth byte 0, and mean an opaque picture.
  if ((set_bits & header.masks[3]) == 0) return with_channels(picture, 3);
  return picture;
}

}  // namespace

Outcome<PictureContents> decode_bmp(std::string_view file) {
  PLUMB_TRY_VALUE(header, read_bmp_header(file));
  if (header.bits > 8) return PictureContents{read_masked_pixels(header)};
  PLUMB_TRY_VALUE(indices,
                  header.has_runs() ? read_index_runs(header) : read_plain_indices(header));
  return PictureContents{with_palette(indices, header.palette, 3)};
}

}  // namespace plumb::tasks
