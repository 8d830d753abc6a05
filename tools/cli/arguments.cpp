#include "tools/cli/arguments.h"

#include <spdlog/fmt/fmt.h>

#define CXXOPTS_NO_REGEX
#include <cxxopts.hpp>

#include "core/text.h"

namespace retort::cli {
namespace {

// torchrun's users write --nproc_per_node too.
std::vector<std::string> with_hyphens(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (word.starts_with("--")) {
      std::replace(word.begin(), std::ranges::find(word, '='), '_', '-');
    }
  }
  return words;
}

cxxopts::ParseResult parse(const std::vector<std::string>& words, const std::vector<Option>& options) {
  cxxopts::Options parser("retort");
  parser.allow_unrecognised_options();
  std::vector<std::string> positionals;
  for (const Option& option : options) {
    if (option.kind == Option::Kind::kRest) {
      continue;
    }
    parser.add_options()(
        option.name, option.help,
        option.kind == Option::Kind::kSwitch ? cxxopts::value<bool>() : cxxopts::value<std::string>());
    if (option.kind == Option::Kind::kPositional) {
      positionals.push_back(option.name);
    }
  }
  parser.parse_positional(positionals);
  std::vector<const char*> pointers{"retort"};
  std::ranges::transform(words, std::back_inserter(pointers), &std::string::c_str);
  try {
    return parser.parse(static_cast<int>(pointers.size()), pointers.data());
  } catch (const std::exception& error) {
    throw Mistake(error.what());
  }
}

}  // namespace

Arguments::Arguments(const std::vector<std::string>& words, const std::vector<Option>& options) {
  const cxxopts::ParseResult result = parse(with_hyphens(words), options);
  const auto rest = std::ranges::find(options, Option::Kind::kRest, &Option::kind);
  for (const std::string& word : result.unmatched()) {
    if (rest != options.end() && !word.starts_with('-')) {
      values_[rest->name].push_back(word);
      continue;
    }
    std::vector<std::string> names;
    std::ranges::transform(options, std::back_inserter(names),
                           [](const Option& option) { return "--" + option.name; });
    throw Mistake(fmt::format("unexpected argument '{}'", word),
                  suggest(word.substr(0, word.find('=')), names));
  }
  for (const cxxopts::KeyValue& given : result.arguments()) {
    const Option::Kind kind = std::ranges::find(options, given.key(), &Option::name)->kind;
    if (has(given.key()) && kind != Option::Kind::kRepeated) {
      throw Mistake(fmt::format("--{} is given twice", given.key()));
    }
    if (given.value().empty() || given.value().starts_with("--")) {
      throw Mistake(fmt::format("--{} needs a value", given.key()));
    }
    if (kind != Option::Kind::kSwitch || given.as<bool>()) {
      values_[given.key()].push_back(given.value());
    }
  }
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>{};
}

std::string Arguments::required(const std::string& name) const {
  if (!has(name)) {
    throw Mistake(fmt::format("--{} is required", name), "--help lists the options");
  }
  return text(name);
}

std::optional<int64_t> Arguments::count(const std::string& name, int64_t minimum,
                                        std::optional<int64_t> maximum) const {
  const std::optional<int64_t> number = parse_integer(text(name));
  if (has(name) && (number < minimum || (maximum && number > maximum))) {
    throw Mistake(fmt::format("--{} takes a whole number from {} {}, not '{}'", name, minimum,
                              maximum ? fmt::format("to {}", *maximum) : "up", text(name)));
  }
  return number;
}

}  // namespace retort::cli
