// The one fact that Plumb needs of a photograph's Exif data.
#pragma once

#include "plumb/types.h"

namespace plumb::tasks {

// From 1 to 8. It is 1, upright, if `file` is no JPEG or PNG, or does not say so clearly.
int exif_orientation(ConstBuffer file);

}  // namespace plumb::tasks
