#include <dlfcn.h>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <bit>

#include "core/dotted_names.h"
#include "core/version.h"
#include "interop/interop.h"
#include "interop/model_file.h"
#include "interop/package_input.h"
#include "nn/opaque_model.h"

namespace retort {
namespace {

using nlohmann::json;

constexpr const char* kPackageFolder = "data/aotinductor/model/";

Mistake unusable_package(const std::string& cause) {
  return Mistake(
      cause, fmt::format("compile it again on this kind of machine, with PyTorch {}", libtorch_version()));
}

std::string package_entry(const ModelArchive& archive, std::string_view end) {
  const std::optional<SharedBytes> entry = archive.find(kPackageFolder, end);
  if (!entry) {
    throw unusable_package(fmt::format("the package has no {}*{}", kPackageFolder, end));
  }
  return std::string(entry->view);
}

// Code for instructions that the CPU lacks would crash.
bool cpu_can_run([[maybe_unused]] const std::string& instructions) {
#ifdef __x86_64__
  return (!instructions.contains("AVX2") || __builtin_cpu_supports("avx2")) &&
         (!instructions.contains("AVX512") || __builtin_cpu_supports("avx512bw")) &&
         (!instructions.contains("VNNI") || __builtin_cpu_supports("avx512vnni")) &&
         (!instructions.contains("AMX") || __builtin_cpu_supports("amx-tile"));
#else
  return true;
#endif
}

// Returns the device that it was compiled for.
c10::DeviceType check_machine(const ModelArchive& archive) {
  const json facts = json::parse(package_entry(archive, "wrapper_metadata.json"));
  utsname host{};
  ::uname(&host);
  const std::string machine = facts.value("AOTI_MACHINE", std::string(host.machine));
  const std::string platform = facts.value("AOTI_PLATFORM", "linux");
  if (machine != host.machine || platform != "linux") {
    throw unusable_package(fmt::format("the package was compiled for {} on {}", platform, machine));
  }
  const std::string device = facts.value("AOTI_DEVICE_KEY", "cpu");
  if (device != "cpu" && (device != "cuda" || !at::hasCUDA() || at::getNumGPUs() == 0)) {
    throw unusable_package(
        fmt::format("the package was compiled for the device '{}', and there is none here", device));
  }
  if (const std::string instructions = facts.value("AOTI_CPU_ISA", "");
      device == "cpu" && !cpu_can_run(instructions)) {
    throw unusable_package(
        fmt::format("the package was compiled for {}, which this CPU lacks", instructions));
  }
  return device == "cpu" ? c10::kCPU : c10::kCUDA;
}

// `tree` is one of PyTorch's tree specs. The context of a dict lists its keys.
void name_leaves(const json& tree, const std::string& name, std::vector<std::string>& names) {
  if (tree.at("type").is_null()) {
    names.push_back(name);
    return;
  }
  const json& children = tree.at("children_spec");
  const json& context = tree.at("context");
  const json keys = context.is_string() ? json::parse(context.get<std::string>(), nullptr, false) : context;
  for (size_t index = 0; index < children.size(); ++index) {
    const json key = keys.is_array() && keys.size() == children.size() ? keys[index] : json(index);
    name_leaves(children[index], join_path(name, key.is_string() ? key.get<std::string>() : key.dump()),
                names);
  }
}

class PackageModel : public OpaqueModel {
 public:
  PackageModel(ModelArchive archive, const Located<std::string>& output)
      : OpaqueModel("AOTInductor package", output),
        archive_(std::move(archive)),
        device_(check_machine(archive_)),
        input_(package_entry(archive_, "wrapper.cpp")) {
    const PackageInput::Range& batch = input_.batch();
    set_traits(
        {.why_it_cannot_train = "an AOTInductor package has no backward pass; save it with torch.jit.script",
         .has_fixed_mode = true,
         .is_compiled = true,
         .only_device = device_.type(),
         .batch_size = batch.is_fixed() && batch.most > 1 ? std::optional(batch.most) : std::nullopt});
    load();
    name_leaves(json::parse(loader_->get_call_spec().at(1)).at(1), {}, names_);
  }

  // The dry run is on the host, wherever the package computes.
  Outputs run(const at::Tensor& input, const ModuleSet& /*training*/) override {
    const c10::impl::ExcludeDispatchKeyGuard as_compiled(c10::autocast_dispatch_keyset);
    if (input.is_cuda() && device_.is_cuda() && input.device() != device_) {
      device_ = input.device();
      load();
    }
    std::vector<Tensors> pieces(names_.size());
    for (const at::Tensor& samples : input.split(samples_in_a_piece(input.size(0)))) {
      const at::Tensor fitted = input_.fit(samples, device_);
      for (const auto& [of_output, output] : std::views::zip(pieces, loader_->run({fitted}))) {
        if (output.defined() && output.dim() > 0 && output.size(0) == fitted.size(0)) {
          of_output.push_back(output.slice(0, 0, samples.size(0)));
        }
      }
    }
    Outputs outputs;
    for (const auto& [name, of_output] : std::views::zip(names_, pieces)) {
      if (!of_output.empty()) {
        outputs.emplace_back(
            name, (of_output.size() == 1 ? of_output.front() : at::cat(of_output)).to(input.device()));
      }
    }
    return outputs;
  }

  std::string file_bytes() override { return std::string(archive_.bytes().view); }

 private:
  void load() {
    // A package names this library, and does not know where it is.
    ::dlopen("libtorch.so", RTLD_LAZY);
    loader_.reset();
    try {
      loader_.emplace(archive_.path().string(), "model", /*run_single_threaded=*/false, /*num_runners=*/1,
                      device_.index());
    } catch (const std::exception& error) {
      throw unusable_package(fmt::format("LibTorch cannot load the package: {}", message_of(error)));
    }
  }

  // A power of two divides the teacher store's batches evenly, so that all their rows round alike.
  int64_t samples_in_a_piece(int64_t samples) const {
    const auto& [least, most] = input_.batch();
    return samples <= most
               ? samples
               : std::max(least, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most))));
  }

  ModelArchive archive_;
  c10::Device device_;
  PackageInput input_;
  std::optional<torch::inductor::AOTIModelPackageLoader> loader_;
  std::vector<std::string> names_;
};

class AotInductor : public ModelFile {
 public:
  AotInductor() : ModelFile(ModelArchive::Kind::kCompiledPackage) {}

 private:
  std::shared_ptr<Module> load(const ModelArchive& archive, const Located<std::string>& output) override {
    if (const auto version = archive.find("archive_version"); version && version->view != "0") {
      throw unusable_package(fmt::format("the package has format {}, from a newer PyTorch", version->view));
    }
    try {
      return std::make_shared<PackageModel>(archive, output);
    } catch (const json::exception& error) {
      throw unusable_package(fmt::format("the package's description cannot be read: {}", error.what()));
    }
  }
};

}  // namespace

void register_aot_inductor(Registry& registry) {
  registry.add<AotInductor>("aot_inductor", "Your own teacher, as a .pt2 package that AOTInductor compiled");
}

}  // namespace retort
