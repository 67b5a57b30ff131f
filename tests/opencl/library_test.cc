// The library around its kernels: the caller's objects, failures, the cache and tuning.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "conv/support/expected.h"
#include "opencl/caller.h"

namespace plumb::opencl_test {
namespace {

using opencl::Api;
using testing::AllOf;
using testing::HasSubstr;

int source_builds = 0;
std::vector<std::size_t> group_sizes;

using SourceBuilds = Replaced<&Api::clCreateProgramWithSource>;
using Enqueues = Replaced<&Api::clEnqueueNDRangeKernel>;

cl_program count_source_build(cl_context context, cl_uint count, const char** texts,
                              const std::size_t* sizes, cl_int* code) {
  ++source_builds;
  return SourceBuilds::original(context, count, texts, sizes, code);
}

cl_int note_group_size(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                       const std::size_t* offset, const std::size_t* global,
                       const std::size_t* local, cl_uint waits, const cl_event* after,
                       cl_event* done) {
  group_sizes.push_back(*local);
  return Enqueues::original(queue, kernel, rank, offset, global, local, waits, after, done);
}

class Library : public testing::Test {
 protected:
  [[nodiscard]] Result<opencl::Convolution> create_on(const opencl::Device& device) const {
    return create(device, conv, data);
  }

  void expect_right_output(const opencl::Convolution& made) const {
    const Owned<cl_command_queue> own_queue = make_queue();
    const Owned<cl_mem> own_output = upload(Bytes(made.needs().output_bytes));
    const Owned<cl_event> done(
        value_of(made.run(own_queue.get(), {input.get()}, {own_output.get()})));
    EXPECT_EQ(expected.difference(download(own_queue.get(), own_output.get())), "");
  }

  ConvSpec changed_spec(DType type) const {
    ConvSpec spec = conv.spec();
    spec.input.type = spec.output.type = type;
    spec.input.quant.zero_point = spec.output.quant.zero_point = 0;
    return spec;
  }

  conv_test::ConvCase conv{{.kind = conv::ConvKind::depthwise,
                            .type = DType::int8,
                            .filter_type = DType::int8,
                            .bias_type = DType::int32,
                            .input = {6, 7},
                            .groups = 16,
                            .filter = {2, 2},
                            .padding = Padding::same(),
                            .has_bias = true}};
  conv_test::ConvData data = conv_test::random_data(conv);
  conv_test::Expected expected{conv, data};
  Owned<cl_command_queue> queue = make_queue();
  Owned<cl_mem> input = upload(data.input);
  Owned<cl_mem> output = upload(Bytes(expected.output().size()));
};

TEST_F(Library, ValidatesAsTheCpuLibraryDoes) {
  const ConvNeeds needs = value_of(opencl::DepthwiseConv2D::validate(conv.spec()));
  EXPECT_EQ(needs.output_shape, Shape({1, 6, 7, 16}));
  EXPECT_EQ(needs.output_bytes, 6 * 7 * 16);
  EXPECT_EQ(needs.scratch_bytes, 0);
  EXPECT_STREQ(needs.kernel, "opencl::depthwise");

  ConvSpec wrong = conv.spec();
  wrong.stride.width = 0;
  EXPECT_THAT(message_of(opencl::DepthwiseConv2D::validate(wrong)),
              AllOf(HasSubstr("stride"), message_of(DepthwiseConv2D::validate(wrong))));
  EXPECT_EQ(message_of(opencl::DepthwiseConv2D::validate(changed_spec(DType::int16))),
            "there is no OpenCL convolution of int16 data");
  const ConvSpec thin = {.input = {{2'000'000'000, 1, 1, 1}, DType::int8, {1}},
                         .filter = {{1, 1, 1, 1}, DType::int8, {1}},
                         .output = {.type = DType::int8, .quant = {1}}};
  EXPECT_THAT(message_of(opencl::Conv2D::validate(thin)), HasSubstr("2000000000 work items"));
}

TEST_F(Library, RefusesTheWrongObjects) {
  const opencl::Compiler& compiler = shared_compiler();
  EXPECT_THAT(message_of(opencl::Device::create(nullptr, compiler.device().id)), HasSubstr("null"));
  EXPECT_THAT(message_of(opencl::Device::create(compiler.context(), nullptr)),
              HasSubstr("not one of the context's"));
  const opencl::Device device = fresh_device();
  EXPECT_THAT(message_of(opencl::DepthwiseConv2D::create(device, conv.spec(), data.input)),
              HasSubstr("the filter buffer has 672 bytes"));
  EXPECT_THAT(
      message_of(opencl::DepthwiseConv2D::create(device, conv.spec(), data.filter, data.input)),
      HasSubstr("the bias buffer has 672 bytes"));

  const opencl::Convolution made = value_of(create_on(device));
  const auto refusal = [&](opencl::DeviceBuffer from, opencl::DeviceBuffer to, Window window = {}) {
    return message_of(made.run(queue.get(), from, to, window));
  };
  EXPECT_THAT(message_of(made.run(nullptr, {input.get()}, {output.get()})), HasSubstr("queue"));
  EXPECT_THAT(refusal({}, {output.get()}), HasSubstr("the input is not a buffer"));
  EXPECT_THAT(refusal({input.get(), 1}, {output.get()}), HasSubstr("needed from offset 1"));
  EXPECT_THAT(refusal({input.get()}, {output.get(), 9999}), HasSubstr("the output buffer has 672"));
  EXPECT_THAT(refusal({input.get()}, {input.get()}), HasSubstr("overlap"));
  const cl_buffer_region all = {0, data.input.size()};
  const auto part = value_of(opencl::create("making a sub-buffer", opencl::api().clCreateSubBuffer,
                                            input.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &all));
  EXPECT_THAT(refusal({input.get()}, {part.get()}), HasSubstr("overlap"));
  for (const Window window : {Window{-1, 1}, {2, 1}, {0, made.needs().work_items + 1}}) {
    EXPECT_THAT(refusal({input.get()}, {output.get()}, window), HasSubstr("the window from"));
  }
}

TEST_F(Library, OneQueueWaitsForAnothersEvent) {
  const opencl::Convolution made = value_of(create_on(fresh_device()));
  const Owned<cl_command_queue> other = make_queue();
  const Owned<cl_mem> late_input = upload(Bytes(data.input.size()));
  cl_event written = nullptr;
  api().clEnqueueWriteBuffer(other.get(), late_input.get(), CL_FALSE, 0, data.input.size(),
                             data.input.data(), 0, nullptr, &written);
  const Owned<cl_event> owner(written);

  static std::vector<cl_event> awaited;
  const Enqueues spy([](cl_command_queue on, cl_kernel kernel, cl_uint rank,
                        const std::size_t* offset, const std::size_t* global,
                        const std::size_t* local, cl_uint waits, const cl_event* after,
                        cl_event* done) {
    awaited.assign(after, after + waits);
    return Enqueues::original(on, kernel, rank, offset, global, local, waits, after, done);
  });
  const Owned<cl_event> done(
      value_of(made.run(queue.get(), {late_input.get()}, {output.get()}, {&written, 1})));
  EXPECT_THAT(awaited, testing::ElementsAre(written));
  api().clFinish(other.get());
  cl_event event = done.get();
  ASSERT_EQ(api().clWaitForEvents(1, &event), CL_SUCCESS);
  EXPECT_EQ(expected.difference(download(other.get(), output.get())), "");
}

TEST_F(Library, ThreadsShareAConvolution) {
  if (is_simulated()) GTEST_SKIP() << "Oclgrind is not thread-safe";
  const opencl::Convolution made = value_of(create_on(fresh_device()));
  expect_right_output(made);
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int run = 0; run < 50; ++run) expect_right_output(made);
    });
  }
}

TEST_F(Library, AFailedBuildQuotesTheCompiler) {
  const SourceBuilds broken(
      [](cl_context context, cl_uint, const char**, const std::size_t*, cl_int* code) {
        const char* text = "kernel void f() { no_such_thing = 1; }";
        return SourceBuilds::original(context, 1, &text, nullptr, code);
      });
  const auto made = create_on(fresh_device());
  EXPECT_THAT(message_of(made),
              AllOf(HasSubstr("building opencl/cl/depthwise.cl"), HasSubstr("no_such_thing")));
  EXPECT_EQ(made.error().code(), ErrorCode::system);
}

TEST_F(Library, AnExhaustedOrUnusableDeviceSaysSo) {
  const opencl::Convolution made = value_of(create_on(fresh_device()));
  {
    const Enqueues full([](auto...) -> cl_int { return CL_MEM_OBJECT_ALLOCATION_FAILURE; });
    EXPECT_THAT(message_of(made.run(queue.get(), {input.get()}, {output.get()})),
                HasSubstr("ran out of memory"));
  }
  Disguise disguise;
  disguise.answer(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{100});
  EXPECT_THAT(message_of(create_on(fresh_device())), HasSubstr("its largest buffer has 100 bytes"));
  disguise.answer(CL_DEVICE_VERSION, "OpenCL 1.1 of old");
  EXPECT_THAT(message_of(opencl::Device::create(shared_compiler().context(),
                                                shared_compiler().device().id)),
              HasSubstr("is older than OpenCL 1.2"));
}

TEST(Devices, AreChosenByNumberOrName) {
  const std::vector<opencl::DeviceFacts> devices = {
      {.name = "Xeon", .platform = "PoCL", .type = "cpu"},
      {.name = "Old 400", .type = "gpu", .problem = "has no compiler"},
      {.name = "Mali-G52", .type = "gpu"}};
  const auto chosen = [&](const char* choice) {
    const auto device = opencl::choose_device(devices, choice);
    return device ? device->name : message_of(device);
  };
  EXPECT_EQ(chosen(""), "Mali-G52");
  EXPECT_EQ(chosen("0"), "Xeon");
  EXPECT_EQ(chosen("1"), "Old 400");
  EXPECT_EQ(chosen("mali"), "Mali-G52");
  EXPECT_EQ(chosen("pocl"), "Xeon");
  EXPECT_THAT(chosen("3"), HasSubstr("none of the 3 OpenCL device(s) is numbered 3"));
  EXPECT_THAT(chosen("Adreno"), HasSubstr("is named Adreno"));
}

class Caching : public Library {
 protected:
  ~Caching() override { std::filesystem::remove_all(folder); }

  // As a new process would start.
  int builds_of_a_start() {
    source_builds = 0;
    const SourceBuilds counted(count_source_build);
    expect_right_output(value_of(create_on(fresh_device({.cache_folder = folder / "cache"}))));
    return source_builds;
  }

  std::filesystem::path folder = testing::TempDir() + "plumb-opencl-" + std::to_string(getpid());
};

TEST_F(Caching, ASecondStartBuildsNothing) {
  EXPECT_EQ(builds_of_a_start(), 1);
  EXPECT_EQ(builds_of_a_start(), 0);
  Disguise disguise;
  disguise.answer(CL_DRIVER_VERSION, "newer");
  EXPECT_EQ(builds_of_a_start(), 1);
  disguise.answer(CL_DEVICE_NAME, "another");
  EXPECT_EQ(builds_of_a_start(), 1);
}

TEST_F(Caching, DamageOnlyCostsABuild) {
  builds_of_a_start();
  const std::filesystem::path file = *std::filesystem::directory_iterator(folder / "cache");
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(file));
  std::fstream(file).seekp(size / 2) << "damage";
  EXPECT_EQ(builds_of_a_start(), 1);
  std::filesystem::resize_file(file, size / 2);
  EXPECT_EQ(builds_of_a_start(), 1);
  EXPECT_EQ(builds_of_a_start(), 0);

  const Replaced<&Api::clCreateProgramWithBinary> refused(
      [](auto...) -> cl_program { return nullptr; });
  EXPECT_EQ(builds_of_a_start(), 1);
}

TEST_F(Caching, AnUnwritableFolderOnlyCostsBuilds) {
  std::ofstream(folder) << "a file in the folder's way";
  EXPECT_EQ(builds_of_a_start(), 1);
  EXPECT_EQ(builds_of_a_start(), 1);
}

TEST_F(Caching, TuningKeepsTheFastestSizeWithinTheLimit) {
  Disguise disguise;
  disguise.answer(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{24});
  const Enqueues noted(note_group_size);
  // A clock by which 16 is the fastest.
  const Replaced<&Api::clGetEventProfilingInfo> clock(
      [](cl_event, cl_profiling_info when, std::size_t, void* time, std::size_t*) -> cl_int {
        const cl_ulong end = group_sizes.back() == 16 ? 500 : 1000;
        *static_cast<cl_ulong*>(time) = when == CL_PROFILING_COMMAND_END ? end : 0;
        return CL_SUCCESS;
      });
  const auto sizes_of_a_start = [&](bool tune) {
    group_sizes.clear();
    expect_right_output(value_of(create_on(fresh_device({tune, folder}))));
    return group_sizes;
  };
  EXPECT_THAT(sizes_of_a_start(false), testing::ElementsAre(24));
  EXPECT_THAT(sizes_of_a_start(true),
              AllOf(testing::Contains(24), testing::Contains(16), testing::Each(testing::Le(24))));
  EXPECT_THAT(sizes_of_a_start(false), testing::ElementsAre(16));
  EXPECT_THAT(sizes_of_a_start(true), testing::ElementsAre(16));
}

}  // namespace
}  // namespace plumb::opencl_test
