// A model's file, kept so that it can be compiled several times, as for several input shapes.
#pragma once

#include <memory>
#include <utility>

#include "core/error.h"
#include "formats/tflite/reader.h"
#include "plan/weight_cache.h"

namespace plumb::runtime {

// Copies share everything that is large.
struct ModelSource {
  SharedBytes bytes;
  formats::ModelFile file;
  // The models that are compiled with it share their packed weights.
  std::shared_ptr<plan::WeightCache> weights;

  static Result<ModelSource, LoadError> read(const SharedBytes& bytes) {
    PLUMB_TRY_VALUE(file, formats::read_model(bytes));
    return ModelSource{bytes, std::move(file), std::make_shared<plan::WeightCache>(bytes)};
  }
};

}  // namespace plumb::runtime
