// GuardedBuffer for a core without pages. Its margins show stray writes, but not stray reads.
#include <algorithm>

#include "conv/harness/guarded_buffer.h"

namespace plumb::conv_test {
namespace {

constexpr std::byte kHeapMargin{0xc9};
constexpr std::size_t kHeapMarginBytes = 256;

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t size, std::byte fill, Random& random)
    : pages_(new std::byte[size + 2 * kHeapMarginBytes], size + 2 * kHeapMarginBytes),
      bytes_(pages_.subspan(kHeapMarginBytes - (random.percent(60) ? 0 : random.between(1, 3)),
                            size)) {
  std::memset(pages_.data(), std::to_integer<int>(kHeapMargin), pages_.size());
  std::memset(data(), std::to_integer<int>(fill), size);
}

GuardedBuffer::GuardedBuffer(std::span<const std::byte> content, Random& random)
    : GuardedBuffer(content.size(), {}, random) {
  std::ranges::copy(content, data());
}

GuardedBuffer::~GuardedBuffer() { delete[] pages_.data(); }

bool GuardedBuffer::margins_intact() const {
  const auto intact = [](std::byte margin) { return margin == kHeapMargin; };
  return std::all_of(pages_.data(), data(), intact) &&
         std::all_of(data() + bytes_.size(), pages_.data() + pages_.size(), intact);
}

}  // namespace plumb::conv_test
