// The native half of bench/opencl/run: checks and times layers on an OpenCL device.
//
//   plumb_opencl_bench DEVICE TUNE SECONDS < LAYERS
//
// It prints the device's name, type and copy bandwidth in bytes per nanosecond, a line each. For
// each layer it then prints the kernel, the bytes moved, and its own and the baseline's
// nanoseconds.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <vector>

#include "layer.h"
#include "opencl/driver/resources.h"
#include "plumb/opencl.h"

namespace plumb::opencl {
namespace {

class Bench {
 public:
  Bench(const std::string& choice, bool tune, double seconds)
      : compiler_(must(Compiler::open(choice))),
        device_(must(Device::create(compiler_->context(), compiler_->device().id, {tune}))),
        queue_(must(make_queue(*compiler_, true))),
        seconds_(seconds) {}

  // With buffers too large for any cache, and the faster of the driver's copy and a kernel.
  void report_device() {
    const DeviceFacts& facts = compiler_->device();
    const std::size_t bytes =
        std::min({std::int64_t{256} << 20, facts.largest_buffer_bytes, facts.memory_bytes / 4}) >>
        20 << 20;
    const Owned<cl_mem> from = zeros(bytes);
    const Owned<cl_mem> to = zeros(bytes);
    const Owned<cl_kernel> copy = baseline_kernel("copy", "-DCOPY", from.get(), to.get());
    const auto by_driver = [&] {
      cl_event done = nullptr;
      must(check(api().clEnqueueCopyBuffer(queue_.get(), from.get(), to.get(), 0, 0, bytes, 0,
                                           nullptr, &done),
                 "copying"));
      return done;
    };
    const auto [first, second] = race(by_driver, [&] { return enqueue(copy.get(), {bytes / 16}); });
    std::cout << facts.name << '\n'
              << facts.type << '\n'
              << 2.0 * static_cast<double>(bytes) / std::min(first, second) << '\n'
              << std::flush;
  }

  void report_layer(const Layer& layer) {
    const ConvProblem& p = layer.problem;
    const Convolution conv =
        layer.kind == conv::ConvKind::regular
            ? Convolution(must(Conv2D::create(device_, layer.spec, layer.weights, layer.bias)))
            : must(DepthwiseConv2D::create(device_, layer.spec, layer.weights, layer.bias));
    std::vector<cl_int2> ratios;
    for (std::int32_t channel = 0; channel < p.output_channels(); ++channel) {
      const auto [mantissa, shift] = channel_multiplier(layer.spec, channel);
      ratios.push_back({{mantissa, -shift}});
    }
    const Owned<cl_mem> buffers[] = {constants(layer.input),       constants(layer.weights),
                                     constants(layer.bias),        constants(ratios),
                                     zeros(layer.expected.size()), zeros(layer.expected.size())};
    const bool is_int8 = p.type == DType::int8;
    const Owned<cl_kernel> naive = baseline_kernel(
        "convolve", baseline_options(layer), buffers[0].get(), buffers[1].get(), buffers[2].get(),
        buffers[3].get(), buffers[4].get(), cl_int4{{p.y.input, p.x.input, p.input_channels()}},
        cl_int4{{p.y.output, p.x.output, p.output_channels()}},
        cl_int2{{p.y.pad_before, p.x.pad_before}},
        cl_int2{{p.input_zero_point, p.output_zero_point}},
        cl_float2{{is_int8 ? static_cast<float>(p.stored_bounds.min) : p.lower,
                   is_int8 ? static_cast<float>(p.stored_bounds.max) : p.upper}});
    const Shape s = conv.needs().output_shape;
    const std::vector<std::size_t> grid = {std::size_t(s[3]), std::size_t(s[2]),
                                           std::size_t(s[1]) * s[0]};

    const auto ours = [&] {
      return must(conv.run(queue_.get(), {buffers[0].get()}, {buffers[5].get()}));
    };
    const auto theirs = [&] { return enqueue(naive.get(), grid); };
    nanoseconds_of(ours);
    nanoseconds_of(theirs);
    layer.check(conv.needs().kernel, download(buffers[5].get(), layer.expected.size()));
    layer.check("the baseline", download(buffers[4].get(), layer.expected.size()));
    const auto [our_time, their_time] = race(ours, theirs);
    std::cout << conv.needs().kernel << ' '
              << layer.input.size() + layer.weights.size() + layer.expected.size() << ' '
              << our_time << ' ' << their_time << '\n'
              << std::flush;
  }

 private:
  using Command = std::function<cl_event()>;

  static std::string baseline_options(const Layer& layer) {
    const ConvProblem& p = layer.problem;
    std::string options = p.type == DType::int8      ? "-DINT8"
                          : p.type == DType::float16 ? "-DFLOAT16"
                                                     : "";
    if (p.layout == Layout::nchw) options += " -DNCHW";
    if (layer.kind == conv::ConvKind::depthwise)
      options += " -DMULTIPLIER=" + std::to_string(p.group_outputs);
    return options + " -DHEIGHT=" + std::to_string(p.y.filter) +
           " -DWIDTH=" + std::to_string(p.x.filter) + " -DSTRIDE=" + std::to_string(p.y.stride) +
           " -DDILATION=" + std::to_string(p.y.dilation);
  }

  template <class... Arguments>
  Owned<cl_kernel> baseline_kernel(const char* name, const std::string& options,
                                   const Arguments&... arguments) {
    Owned<cl_program>& program = programs_[options];
    if (!program) {
      std::ifstream file(PLUMB_BASELINE_SOURCE);
      const std::string source(std::istreambuf_iterator<char>(file), {});
      const char* text = source.c_str();
      program = must(create("reading the baseline", api().clCreateProgramWithSource,
                            compiler_->context(), 1, &text, nullptr));
      must(check(api().clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr),
                 "building the baseline"));
    }
    Owned<cl_kernel> kernel =
        must(create("creating a kernel", api().clCreateKernel, program.get(), name));
    cl_uint position = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    (must(check(api().clSetKernelArg(kernel.get(), position++, sizeof arguments, &arguments),
                "setting")),
     ...);
    return kernel;
  }

  // The driver chooses the work-groups.
  cl_event enqueue(cl_kernel kernel, const std::vector<std::size_t>& grid) const {
    cl_event done = nullptr;
    must(check(api().clEnqueueNDRangeKernel(queue_.get(), kernel, grid.size(), nullptr, grid.data(),
                                            nullptr, 0, nullptr, &done),
               "enqueuing the baseline"));
    return done;
  }

  static double nanoseconds_of(const Command& command) {
    const Owned<cl_event> done(command());
    return static_cast<double>(must(duration_of(done.get())));
  }

  // Their least times. They take turns, so that a disturbance meets both.
  [[nodiscard]] std::pair<double, double> race(const Command& first, const Command& second) const {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds_);
    std::vector<double> times[2];
    while (times[0].size() < 3 || std::chrono::steady_clock::now() < end) {
      times[0].push_back(nanoseconds_of(first));
      times[1].push_back(nanoseconds_of(second));
    }
    return {std::ranges::min(times[0]), std::ranges::min(times[1])};
  }

  [[nodiscard]] Owned<cl_mem> zeros(std::size_t bytes) const {
    return must(make_zeros(*compiler_, queue_.get(), bytes, "the benchmark"));
  }

  [[nodiscard]] Owned<cl_mem> constants(ConstBuffer bytes) const {
    return must(make_constants(*compiler_, bytes, "the benchmark"));
  }

  Bytes download(cl_mem memory, std::size_t size) const {
    Bytes bytes(size);
    must(check(api().clEnqueueReadBuffer(queue_.get(), memory, CL_TRUE, 0, size, bytes.data(), 0,
                                         nullptr, nullptr),
               "fetching an output"));
    return bytes;
  }

  std::shared_ptr<Compiler> compiler_;
  Device device_;
  Owned<cl_command_queue> queue_;
  double seconds_;
  std::map<std::string, Owned<cl_program>> programs_;
};

}  // namespace
}  // namespace plumb::opencl

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::runtime_error("start this through bench/opencl/run");
    plumb::opencl::Bench bench(argv[1], std::stoi(argv[2]) != 0, std::stod(argv[3]));
    bench.report_device();
    for (plumb::opencl::Layer layer; layer.read(std::cin);) bench.report_layer(layer);
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 1;
  }
}
