// PNG, JPEG and BMP files.
#pragma once

#include "runtime/values.h"
#include "tasks/pictures/picture.h"
#include "text/text.h"

namespace plumb::tasks {

bool is_picture(ConstBuffer file);

// As stored, which may not be upright. A palette is looked up, and 16 bits are cut to 8.
Outcome<Picture> decode_picture(ConstBuffer file);

}  // namespace plumb::tasks
