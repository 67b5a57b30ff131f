// Decodes a .npy file and fits it to inputs of several types.
#include "fuzz/fuzzer.h"
#include "tasks/inputs/array_input.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  const auto array = tasks::decode_npy({data, size});
  if (!array) return 0;
  const auto elements = static_cast<std::size_t>(array->shape.elements());
  fuzz::require(array->bytes.size() == elements * array->type.size, "an array fills its shape");

  for (const DType type : {DType::float32, DType::float16, DType::int8, DType::uint8, DType::int16,
                           DType::int32, DType::int64, DType::boolean, DType::complex64}) {
    for (const float scale : {0.0F, 0.5F}) {
      const TensorInfo tensor = {"input", type, array->shape, elements * size_of(type), scale, 3};
      const auto value = tasks::array_input(*array, tensor);
      fuzz::require(!value || value->bytes.size() == tensor.bytes, "a value fills its input");
    }
  }
  return 0;
}
