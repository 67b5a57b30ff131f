// Netpbm's formats: PBM (black and white), PGM (grey) and PPM (colour). A header in text gives the
// kind, from P1 to P6, the size and the max sample. Samples follow, as text up to P3 and as bytes
// from P4 on. Netpbm's own library reads only from a FILE and keeps global state, so it is not
// used.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "tasks/pictures/decoders.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

// Takes a number of at most `max_digits` digits from `rest`, after any white space and comments.
Outcome<int> take_netpbm_number(std::string_view& rest, std::size_t max_digits = 10) {
  const auto skip_to = [&](std::size_t at) { rest.remove_prefix(std::min(at, rest.size())); };
  while (true) {
    skip_to(rest.find_first_not_of(" \t\r\n\v\f"));
    if (!rest.starts_with('#')) break;
    skip_to(rest.find_first_of("\r\n"));
  }
  if (rest.empty()) return truncated_picture();
  const std::string_view digits = leading_digits(rest.substr(0, max_digits));
  rest.remove_prefix(digits.size());
  if (const std::optional<int> number = parse_number<int>(digits)) return *number;
  return damaged_picture("a number is malformed or too large");
}

// Eight pixels to a byte, each row starting a new one. A set bit is black.
void unpack_bitmap(std::string_view bytes, Picture& picture) {
  const std::size_t row_bytes = divide_up(picture.width, 8);
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const bool black = (bytes[y * row_bytes + x / 8] & (0x80 >> x % 8)) != 0;
      picture.pixels[picture.offset(x, y)] = black ? 0 : 255;
    }
  }
}

struct NetpbmSamples {
  bool is_text;
  bool is_bitmap;
  int max;

  [[nodiscard]] std::size_t bytes_each() const { return !is_text && max > 255 ? 2 : 1; }

  // Takes one from `rest`, which holds enough bytes unless it is text.
  Outcome<int> take(std::string_view& rest) const {
    if (is_text) return is_bitmap ? take_netpbm_number(rest, 1) : take_netpbm_number(rest);
    int sample = 0;
    for (const unsigned char byte : rest.substr(0, bytes_each())) sample = sample << 8 | byte;
    rest.remove_prefix(bytes_each());
    return sample;
  }

  Outcome<> read(std::string_view rest, Picture& picture) const {
    std::vector<std::uint8_t> scaled(max + 1);
    for (int sample = 0; sample <= max; ++sample) {
      const double share = static_cast<double>(is_bitmap ? max - sample : sample) / max;
      scaled[sample] = static_cast<std::uint8_t>(std::nearbyint(share * 255));
    }
    for (std::uint8_t& pixel : picture.pixels) {
      PLUMB_TRY_VALUE(sample, take(rest));
      if (sample > max) return damaged_picture(concat("a sample is above the max of ", max));
      pixel = scaled[sample];
    }
    return {};
  }
};

}  // namespace

Outcome<PictureContents> decode_netpbm(std::string_view file) {
  const int kind = file[1] - '0';
  const bool is_bitmap = kind % 3 == 1;
  const int channels = kind % 3 == 0 ? 3 : 1;
  std::string_view rest = file.substr(2);
  PLUMB_TRY_VALUE(width, take_netpbm_number(rest));
  PLUMB_TRY_VALUE(height, take_netpbm_number(rest));
  PLUMB_TRY_VALUE(max, is_bitmap ? 1 : take_netpbm_number(rest));
  PLUMB_TRY(check_picture_size(width, height));
  if (max < 1 || max > 65535) return damaged_picture(concat("its max sample is ", max));

  const NetpbmSamples samples = {kind <= 3, is_bitmap, max};
  const bool is_packed = is_bitmap && !samples.is_text;
  const std::size_t min_row_bytes =
      is_packed ? divide_up(width, 8) : samples.bytes_each() * width * channels;
  if (rest.size() <= min_row_bytes * height) return truncated_picture();
  // One white space ends the header. A writer on Windows may have made two of it.
  const bool has_crlf = rest.starts_with("\r\n") && rest.size() > min_row_bytes * height + 1;
  if (!samples.is_text) rest.remove_prefix(has_crlf ? 2 : 1);

  Picture picture = Picture::blank(width, height, channels);
  if (is_packed) {
    unpack_bitmap(rest, picture);
  } else {
    PLUMB_TRY(samples.read(rest, picture));
  }
  return PictureContents{std::move(picture)};
}

}  // namespace plumb::tasks
