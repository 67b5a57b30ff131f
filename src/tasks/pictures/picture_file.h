// Picture files, which are recognized by their contents.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tasks/pictures/picture.h"
#include "text/text.h"

namespace plumb::tasks {

// For messages.
inline constexpr std::string_view kPictureFormats = "PNG, JPEG, WebP, GIF, BMP or PPM/PGM/PBM";

struct DecodedPicture {
  Picture picture = {};  // As stored, which may not be upright.
  int orientation = 1;   // From 1 to 8; see orientation.h.
};

// It is also true of the usual formats that Plumb cannot decode, so that a refusal can name them.
bool is_picture(ConstBuffer file);

// A palette is looked up, and samples are brought to 8 bits. Of an animation, this is the first
// frame. A file that lacks some of its pixels is refused, never filled in.
Outcome<DecodedPicture> decode_picture(ConstBuffer file);

// `picture` is RGB.
Outcome<std::vector<std::byte>> encode_png(const Picture& picture);

}  // namespace plumb::tasks
