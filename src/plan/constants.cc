#include "plan/constants.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "ir/packing.h"
#include "platform/interrupt.h"

namespace plumb::plan {
namespace {

using Base = Operand::Base;

// Finding a smaller tensor in a cache takes about as long, and as much memory, as packing it again.
constexpr std::size_t kMinCachedBytes = 256;

// Some constants, one after another, that have yet to be written.
class Blob {
 public:
  explicit Blob(std::int64_t alignment) : alignment_(alignment) {}

  [[nodiscard]] std::int64_t size() const { return size_; }

  // Returns their offset.
  std::int64_t append(std::size_t bytes, PackFunction write) {
    const std::int64_t offset = round_up(size_, alignment_);
    size_ = offset + static_cast<std::int64_t>(bytes);
    pieces_.push_back({offset, size_, std::move(write)});
    return offset;
  }

  [[nodiscard]] Result<platform::AlignedBytes> write() const {
    PLUMB_TRY_VALUE(bytes, platform::AlignedBytes::allocate(size_));
    std::int64_t cleared = 0;
    for (const Piece& piece : pieces_) {
      PLUMB_TRY(platform::check_interrupt());
      // Cleared a piece at a time, the bytes are still in the cache when it is written.
      std::memset(bytes.data() + cleared, 0, piece.end - cleared);
      cleared = piece.end;
      piece.write(bytes.data() + piece.begin);
    }
    return std::move(bytes);
  }

 private:
  struct Piece {
    std::int64_t begin;
    std::int64_t end;
    PackFunction write;
  };

  std::int64_t alignment_;
  std::int64_t size_ = 0;
  std::vector<Piece> pieces_;
};

// A constant that is stored as it is, is packed by copying.
std::shared_ptr<const Packing> packing_of(const Tensor& constant) {
  if (constant.packing != nullptr) return constant.packing;
  return std::make_shared<const Packing>(
      Packing{PackingKey("plain").add({.data = constant.data}),
              [data = constant.data](std::byte* to) { std::ranges::copy(data.bytes, to); }});
}

// A Packing is held and not copied, since it has several arrays with a value for each channel.
struct ByKey {
  bool operator()(const std::shared_ptr<const Packing>& a,
                  const std::shared_ptr<const Packing>& b) const {
    return a->key < b->key;
  }
};

class ConstantPacker {
 public:
  ConstantPacker(std::int64_t alignment, WeightCache* cache)
      : cache_(cache), own_(alignment), new_block_(alignment) {}

  ConstantOperands place(const Workload& work) {
    ConstantOperands operands = {.tensors = std::vector<Operand>(work.uses.size())};
    std::vector<bool> is_placed(work.uses.size());
    for (const ops::Task& task : work.tasks) {
      operands.params.push_back(place_params(task));
      for (const TensorId view : task.inputs) {
        const TensorId id = work.storage[view];
        if (!work.tensor(id).is_constant() || is_placed[id]) continue;
        is_placed[id] = true;
        operands.tensors[id] = place_tensor(work.tensor(id));
      }
    }
    return operands;
  }

  Status write(Program& program) && {
    if (const std::int64_t total = own_.size() + new_block_.size() + found_bytes_;
        total > kMaxBytes) {
      return unsupported("the constants need ", total, " bytes, but the limit is ", kMaxBytes);
    }
    PLUMB_TRY_VALUE(own, own_.write());
    program.constants = std::move(own);
    if (cache_ == nullptr) return {};

    PLUMB_TRY_VALUE(block, new_block_.write());
    blocks_[0] = std::make_shared<const platform::AlignedBytes>(std::move(block));
    cache_->add(blocks_[0], new_offsets_);
    for (const WeightCache::Block& used : blocks_)
      program.weights.addresses.push_back(used->data());
    program.weights.blocks = std::move(blocks_);
    program.weights.bytes = static_cast<std::size_t>(new_block_.size() + found_bytes_);
    return {};
  }

 private:
  // An offset that is too large is never used, as `write` then fails.
  static Operand operand_at(Base base, std::int64_t offset, std::ptrdiff_t block = 0) {
    return {base, static_cast<std::int32_t>(block), static_cast<std::int32_t>(offset)};
  }

  // The blobs' pieces refer to the maps' keys, which stay in place until `write`.
  Operand place_params(const ops::Task& task) {
    std::string bytes(task.params_bytes, 0);
    if (task.write_params) task.write_params(reinterpret_cast<std::byte*>(bytes.data()));
    const auto [entry, is_new] = params_.try_emplace(std::move(bytes));
    if (!is_new) return entry->second;
    const auto copy = [&params = entry->first](std::byte* to) {
      std::ranges::copy(std::as_bytes(std::span(params)), to);
    };
    return entry->second = operand_at(Base::constants, own_.append(task.params_bytes, copy));
  }

  Operand place_tensor(const Tensor& tensor) {
    const bool is_cached = cache_ != nullptr && tensor.bytes() >= kMinCachedBytes;
    const auto [entry, is_new] = (is_cached ? cached_ : uncached_).try_emplace(packing_of(tensor));
    if (!is_new) return entry->second;
    const Packing& packing = *entry->first;
    const PackFunction write = std::cref(packing.write);
    return entry->second = is_cached
                               ? place_in_block(packing.key, tensor.bytes(), write)
                               : operand_at(Base::constants, own_.append(tensor.bytes(), write));
  }

  Operand place_in_block(const PackingKey& key, std::size_t bytes, PackFunction write) {
    std::string name = cache_->name_of(key);
    const std::optional<WeightCache::Place> found = cache_->find(name);
    if (!found) {
      const std::int64_t offset = new_block_.append(bytes, std::move(write));
      new_offsets_.emplace(std::move(name), offset);
      return operand_at(Base::weights, offset);
    }
    found_bytes_ += static_cast<std::int64_t>(bytes);
    const std::ptrdiff_t block = std::ranges::find(blocks_, found->block) - blocks_.begin();
    if (block == std::ssize(blocks_)) blocks_.push_back(found->block);
    return operand_at(Base::weights, found->offset, block);
  }

  WeightCache* cache_;
  Blob own_;
  std::unordered_map<std::string, Operand> params_;
  std::map<std::shared_ptr<const Packing>, Operand, ByKey> uncached_;
  std::map<std::shared_ptr<const Packing>, Operand, ByKey> cached_;

  Blob new_block_;
  std::map<std::string, std::int64_t> new_offsets_;
  std::vector<WeightCache::Block> blocks_ = {nullptr};  // The first will be the new one.
  std::int64_t found_bytes_ = 0;                        // Of what is read from the others.
};

}  // namespace

Result<std::vector<ConstantOperands>> pack_constants(std::span<const Plan> plans,
                                                     WeightCache* cache, Program& program) {
  ConstantPacker packer(program.alignment, cache);
  std::vector<ConstantOperands> operands;
  operands.reserve(plans.size());
  for (const Plan& plan : plans) operands.push_back(packer.place(*plan.work));
  PLUMB_TRY(std::move(packer).write(program));
  return operands;
}

}  // namespace plumb::plan
