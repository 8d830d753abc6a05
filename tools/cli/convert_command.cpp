#include "core/log.h"
#include "tools/cli/commands.h"
#include "weights/weights_file.h"

namespace retort::cli {
namespace {

int convert(const Arguments& arguments) {
  if (!arguments.has("out")) {
    throw Mistake("convert takes two files, as in `retort convert model.pt model.safetensors`");
  }
  const fs::path out = arguments.text("out");
  if (fs::exists(out) && !arguments.has("overwrite")) {
    throw Mistake(fmt::format("'{}' already exists", out.string()), "--overwrite replaces it");
  }
  if (!fs::is_directory(fs::absolute(out).parent_path())) {
    throw missing_path(out.parent_path());
  }
  const NamedTensors tensors = read_weights_file(arguments.text("in"), arguments.text("prefix"));
  write_weights_file(out, tensors);
  log_info("wrote {} tensors to '{}'", tensors.size(), out.string());
  return 0;
}

}  // namespace

Command convert_command() {
  return {"convert",
          "Convert weights between .pt or .pth and .safetensors.",
          {{"in", "IN", "the weights to read", Option::Kind::kPositional},
           {"out", "OUT", "the file to write; its ending decides the format", Option::Kind::kPositional},
           {"prefix", "PATH", "takes only the tensors under this path, and strips it"},
           {"overwrite", "", "replaces OUT if it exists", Option::Kind::kSwitch}},
          convert};
}

}  // namespace retort::cli
