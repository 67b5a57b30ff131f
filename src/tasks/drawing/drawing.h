// Draws what a model found over the picture that it was given.
//
// The result is RGB, and has the picture's size. Only a picture that is too small for readable text
// is enlarged first, by a whole factor.
#pragma once

#include <span>

#include "tasks/masks/segmenter.h"
#include "tasks/objects/box.h"
#include "tasks/pictures/picture.h"

namespace plumb::tasks {

// `detections` are best first, and in the picture's pixels.
Outcome<Picture> draw_detections(const Picture& picture, std::span<const Detection> detections);

Outcome<Picture> draw_mask(const Picture& picture, const Mask& mask);

}  // namespace plumb::tasks
