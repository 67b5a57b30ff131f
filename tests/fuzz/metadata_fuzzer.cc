// Reads bytes as a model's TFLITE_METADATA entry, as the archive of files that it names, and as a
// score calibration.
#include "formats/tflite/metadata.h"

#include <algorithm>
#include <cmath>

#include "fuzz/fuzzer.h"
#include "tasks/model/packed_files.h"
#include "tasks/objects/calibration.h"
#include "text/strings.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  if (const auto metadata = formats::decode_metadata(std::as_bytes(std::span(data, size)))) {
    for (const formats::TensorMetadata& input : metadata->inputs) {
      if (!input.normalization) continue;
      const auto& [mean, deviation] = *input.normalization;
      fuzz::require(!mean.empty() && !deviation.empty() && std::ranges::count(deviation, 0) == 0,
                    "a normalization can be applied");
    }
  }
  constexpr std::size_t kLimit = 4096;
  const auto file = tasks::read_packed_file({data, size}, "labels.txt", kLimit);
  fuzz::require(!file || !*file || (*file)->size() <= kLimit, "a packed file keeps to its limit");
  if (const auto curves = tasks::Calibration::parse({}, as_text({data, size}))) {
    fuzz::require(std::isfinite(curves->apply(0, 0.5)), "a calibrated score is finite");
  }
  return 0;
}
