#include "conv/harness/kernel_check.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "conv/harness/guarded_buffer.h"
#include "conv/support/expected.h"
#include "kernels/table/conv.h"

namespace plumb::conv_test {
namespace {

constexpr int kAttempts = 200000;

struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Cuts [0, size) into at most `most` parts.
std::vector<Range> random_parts(std::int32_t size, std::int32_t most, Random& random) {
  std::vector<Range> parts;
  std::int32_t begin = 0;
  for (std::int32_t left = random.between(1, most); begin < size; --left) {
    const std::int32_t longest = random.percent(30) ? std::min(begin + 3, size) : size;
    parts.push_back({begin, left == 1 ? size : random.between(begin + 1, longest)});
    begin = parts.back().end;
  }
  return parts;
}

std::string text_of(const Tile& tile) {
  const auto text = [](Range range) {
    return "[" + std::to_string(range.begin) + ", " + std::to_string(range.end) + ")";
  };
  return "the tile of image " + std::to_string(tile.image) + ", rows " + text(tile.rows) +
         ", columns " + text(tile.columns) + ", blocks " + text(tile.blocks);
}

// The least ring, or nearly, that holds `rows`.
std::int32_t random_ring(Range rows, bool may_wrap, Random& random) {
  std::int32_t ring =
      std::max<std::int32_t>(rows.size(), 1) + (random.percent(70) ? 0 : random.between(1, 3));
  while (!may_wrap && rows.begin % ring + rows.size() > ring) ++ring;
  return ring;
}

class KernelCheck {
 public:
  KernelCheck(const ConvKernel& kernel, const Recipe& recipe)
      : random_(recipe.seed + 1),
        conv_(recipe),
        data_(random_data(conv_)),
        choice_(*conv::choose_kernel(conv_.problem(), kernel)),
        input_(data_.input, random_),
        packed_(guarded_pack(), random_),
        scratch_(choice_.needs.scratch_bytes, {}, random_),
        output_(conv::output_bytes(choice_.problem), kUnwritten, random_) {}

  void check_whole() {
    for (std::int32_t image = 0; image < domain().images; ++image) run(domain().whole(image));
    whole_.assign(output_.bytes().begin(), output_.bytes().end());
    const std::string difference =
        Expected(conv_, data_, precision_of(*choice_.row)).difference(whole_);
    if (!difference.empty()) throw Fault(difference);
  }

  void check_windows() {
    std::vector<Tile> tiles;
    for (const Range window :
         random_parts(static_cast<std::int32_t>(domain().work_items()), 4, random_)) {
      domain().for_each_tile(window.begin, window.end,
                             [&](const Tile& tile) { tiles.push_back(tile); });
    }
    check_tiling(tiles, "windows");
  }

  void check_tiles() {
    std::vector<Tile> tiles;
    for (std::int32_t image = 0; image < domain().images; ++image) {
      for (const Range rows : random_parts(domain().rows, 3, random_)) {
        for (const Range columns : random_parts(domain().columns, 3, random_)) {
          for (const Range blocks : random_parts(domain().blocks, 3, random_)) {
            tiles.push_back({image, rows, columns, blocks});
          }
        }
      }
    }
    check_tiling(tiles, "tiles");
  }

  void check_rings() {
    const ConvProblem& p = choice_.problem;
    if (p.layout != Layout::nhwc) return;
    if (domain().images != p.images || domain().rows != p.y.output) {
      throw Fault("an NHWC domain must have the output's images and rows, so that it can stream");
    }
    Tile tile = domain().whole(random_.between(0, p.images - 1));
    for (const Range rows : random_parts(p.y.output, 5, random_)) {
      tile.rows = rows;
      check_ring(tile);
    }
  }

  // The engine packs once for layers that differ only in geometry, and have one arrangement.
  void check_sharing() {
    const Recipe& recipe = conv_.recipe();
    ConvSpec spec = conv_.spec();
    const int height = recipe.layout == Layout::nhwc ? 1 : 2;
    spec.input.shape[height] += random_.between(0, 6);
    spec.input.shape[height + 1] += random_.between(0, 12);
    spec.input.strides = spec.output.strides = {};
    if (random_.percent(30)) spec.stride = {1, 1};
    if (random_.percent(30)) spec.dilation = {1, 1};
    ConvProblem problem = *conv::make_problem(recipe.kind, spec);
    problem.filter_type = recipe.filter_type;
    problem.has_int4_filter = recipe.int4_filter;
    if (!choice_.row->accepts(problem)) return;
    const conv::ConvChoice other = *conv::choose_kernel(problem, *choice_.row);
    const ConvProblem both[] = {conv::without_geometry(choice_.problem),
                                conv::without_geometry(other.problem)};
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the key of the weights is these bytes.
    if (std::memcmp(&both[0], &both[1], sizeof(ConvProblem)) != 0 ||
        !std::ranges::equal(choice_.needs.arrangement, other.needs.arrangement)) {
      return;
    }
    const Bytes packed = pack(other, spec, data_);
    if (!std::ranges::equal(packed_.bytes().subspan(choice_.weights_offset()),
                            std::span(packed).subspan(other.weights_offset()))) {
      throw Fault("its packed weights depend on more of the geometry than its arrangement says");
    }
  }

 private:
  [[nodiscard]] const Domain& domain() const { return choice_.needs.domain; }

  // The bytes are then moved to another address, which they must not mind.
  Bytes guarded_pack() {
    const GuardedBuffer filter(data_.filter, random_);
    const GuardedBuffer bias(data_.bias, random_);
    const GuardedBuffer packed(choice_.packed_bytes(), kUnwritten, random_);
    conv::pack_conv(choice_, conv_.spec(), filter.data(),
                    data_.bias.empty() ? nullptr : bias.data(), packed.data());
    if (!packed.margins_intact()) throw Fault("packing wrote outside its buffer");
    return {packed.bytes().begin(), packed.bytes().end()};
  }

  void run(const Tile& tile) { run(tile, {input_.data()}, output_, 0); }

  void run(const Tile& tile, InputRows input, const GuardedBuffer& output, std::int32_t ring_rows) {
    std::ranges::fill(scratch_.bytes(), std::byte{0xff});
    if (is_quantized(choice_.problem.type)) random_.fill(scratch_.bytes());
    const OutputRows output_rows = {output.data(), ring_rows};
    const InputRows inputs[] = {input, {packed_.data() + choice_.weights_offset()}};
    choice_.row->kernel.run({packed_.data(), inputs, &output_rows, scratch_.data(), tile});
    if (!scratch_.margins_intact()) throw Fault(text_of(tile) + " wrote outside the scratch");
    if (!output.margins_intact()) throw Fault(text_of(tile) + " wrote outside the output");
  }

  // Each tile gets a blank output, which shows whether two of them write the same byte.
  void check_tiling(const std::vector<Tile>& tiles, const std::string& name) {
    Bytes merged(whole_.size(), kUnwritten);
    const std::span<std::byte> written = output_.bytes();
    for (const Tile& tile : tiles) {
      std::memset(written.data(), std::to_integer<int>(kUnwritten), written.size());
      run(tile);
      for (std::size_t i = 0; i < merged.size(); ++i) {
        if (written[i] == kUnwritten) continue;
        if (merged[i] != kUnwritten || written[i] != whole_[i]) {
          throw Fault(text_of(tile) + " wrote byte " + std::to_string(i) +
                      (merged[i] != kUnwritten ? ", as did another" : " unlike a whole run"));
        }
        merged[i] = written[i];
      }
    }
    if (merged != whole_) throw Fault("the " + name + " together left some output unwritten");
  }

  void check_ring(const Tile& tile) {
    const ConvProblem& p = choice_.problem;
    const std::size_t input_row =
        (p.x.input - 1) * p.input.column + p.input_channels() * p.input.channel;
    const std::size_t output_row =
        (p.x.output - 1) * p.output.column + p.output_channels() * p.output.channel;
    const Range sources = p.y.sources(tile.rows);
    const std::int32_t input_rows =
        random_ring(sources, p.y != WindowAxis::identity(p.y.input), random_);
    // A ring in the state turns, unless its rows are read one for one.
    const bool turns = p.y.filter > 1 || p.y.stride > 1;
    const std::int32_t first_slot = turns ? random_.between(0, input_rows - 1) : 0;
    const std::int32_t output_rows = random_ring(tile.rows, false, random_);

    Bytes ring((input_rows - 1) * p.input.row + input_row, std::byte{0xff});
    for (std::int32_t y = sources.begin; y < sources.end; ++y) {
      std::memcpy(OutputRows{ring.data(), input_rows, first_slot}.row(0, y, p.input),
                  InputRows{data_.input.data()}.row(tile.image, y, p.input), input_row);
    }
    const GuardedBuffer input(ring, random_);
    const GuardedBuffer output((output_rows - 1) * p.output.row + output_row, kUnwritten, random_);
    run(tile, {input.data(), input_rows, first_slot}, output, output_rows);

    Bytes wanted(output.bytes().size(), kUnwritten);
    for (std::int32_t y = tile.rows.begin; y < tile.rows.end; ++y) {
      std::memcpy(OutputRows{wanted.data(), output_rows}.row(0, y, p.output),
                  InputRows{whole_.data()}.row(tile.image, y, p.output), output_row);
    }
    if (!std::ranges::equal(output.bytes(), wanted)) {
      throw Fault(text_of(tile) + " differs from a whole run, with rings of " +
                  std::to_string(input_rows) + " input and " + std::to_string(output_rows) +
                  " output rows");
    }
  }

  Random random_;
  ConvCase conv_;
  ConvData data_;
  conv::ConvChoice choice_;
  GuardedBuffer input_;
  GuardedBuffer packed_;
  GuardedBuffer scratch_;
  GuardedBuffer output_;
  Bytes whole_;
};

// As a streaming model has its layers.
void keep_one_pixel(Recipe& r) {
  r.dilation = {std::min<std::int32_t>(r.dilation.height, 2),
                std::min<std::int32_t>(r.dilation.width, 2)};
  r.input = {(r.filter.height - 1) * r.dilation.height + 1,
             (r.filter.width - 1) * r.dilation.width + 1};
  r.padding = Padding::valid();
}

// Few random layers suit the winograd method, and hardly any fills several of its cache tiles.
void make_deep_3x3(Recipe& r, Random& random) {
  constexpr std::int32_t kWork = 1 << 20;
  r.kind = conv::ConvKind::regular;
  r.layout = Layout::nhwc;
  r.images = random.percent(20) ? 2 : 1;
  r.groups = 1;
  r.group_inputs = random.between(8, random.one_of({32, 140}));
  r.group_outputs = random.between(4, random.one_of({20, 70}));
  r.filter = {3, 3};
  r.stride = r.dilation = {1, 1};
  const std::int32_t pixels =
      std::max<std::int32_t>(kWork / (9 * r.group_inputs * r.group_outputs), 64);
  r.input.width = random.between(3, 30);
  r.input.height = std::max<std::int32_t>(pixels / r.input.width, 3);
}

// Likewise for the planar method, whose three gathers each need certain channels and strides.
void make_narrow_and_wide(Recipe& r, Random& random) {
  r.kind = conv::ConvKind::regular;
  r.layout = Layout::nhwc;
  r.groups = 1;
  r.group_inputs = random.percent(50) ? random.one_of({1, 3, 4, 8, 16}) : random.between(1, 40);
  r.group_outputs = random.percent(50) ? random.one_of({4, 8, 16}) : random.between(1, 36);
  r.dilation = {1, 1};
  if (random.percent(35)) {
    r.filter = r.stride = {1, 1};
    r.padding = Padding::valid();
  }
  r.input.width = r.filter.width + random.between(0, random.one_of({40, 400}));
  r.input.height = r.filter.height + random.between(0, 1500 / r.input.width);
}

template <class Predicate>
std::optional<Recipe> find_recipe(const ConvKernel& kernel, std::uint64_t seed,
                                  const Predicate& suits) {
  const std::string_view function = kernel.kernel.function;
  Random random(seed);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Recipe recipe = random_recipe(random);
    if (random.percent(20)) narrow_filter(recipe, random);
    if (random.percent(5)) keep_one_pixel(recipe);
    if (precision_of(kernel) == Precision::half_sums) permit_half_sums(recipe, random);
    if (function.starts_with("conv_winograd")) make_deep_3x3(recipe, random);
    if (function.starts_with("conv_planar")) make_narrow_and_wide(recipe, random);
    if (suits(ConvCase(recipe).problem())) return recipe;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Recipe> accepted_recipe(const ConvKernel& kernel, std::uint64_t seed) {
  return find_recipe(kernel, seed, kernel.accepts);
}

bool is_ever_chosen(const ConvKernel& kernel) {
  const auto chooses_it = [&](const ConvProblem& problem) {
    return table::choose_convolution(problem, kernel.kernel.features) == &kernel;
  };
  return find_recipe(kernel, 0, chooses_it).has_value();
}

std::string find_fault(const ConvKernel& kernel, const Recipe& recipe) {
  try {
    KernelCheck check(kernel, recipe);
    check.check_whole();
    check.check_windows();
    check.check_tiles();
    check.check_rings();
    check.check_sharing();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return {};
}

}  // namespace plumb::conv_test
