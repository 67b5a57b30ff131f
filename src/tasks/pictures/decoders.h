// A decoder for each format, and what they share. Use them through picture_file.h.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tasks/pictures/picture.h"
#include "text/text.h"

namespace plumb::tasks {

struct PictureContents {
  Picture picture = {};
  // Each is empty if the file has none.
  std::string exif = {};
  std::string xmp = {};
};

// Each takes a whole file that starts with its format's signature.
Outcome<PictureContents> decode_bmp(std::string_view file);
Outcome<PictureContents> decode_gif(std::string_view file);
Outcome<PictureContents> decode_jpeg(std::string_view file);
Outcome<PictureContents> decode_netpbm(std::string_view file);
Outcome<PictureContents> decode_png(std::string_view file);
Outcome<PictureContents> decode_webp(std::string_view file);

// A decoder calls this before it allocates pixels, as a few bytes can claim any size.
Outcome<> check_picture_size(std::int64_t width, std::int64_t height);

inline LoadError truncated_picture() { return refusal("the picture is truncated"); }
inline LoadError damaged_picture(std::string_view cause) {
  return refusal("the picture is damaged: ", cause);
}

}  // namespace plumb::tasks
