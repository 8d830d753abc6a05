#include "core/dotted_names.h"
#include "core/table.h"
#include "tools/cli/commands.h"
#include "train/experiment_config.h"

namespace retort::cli {
namespace {

// The config's own keys are listed as if they were a kind of component.
constexpr const char* kConfigKind = "config";

struct Listing {
  std::string name;
  std::string help;
  std::vector<KeyInfo> keys;
};

std::vector<Listing> listings_of(const std::string& kind) {
  if (kind == kConfigKind) {
    ExperimentConfig config;
    return {
        {kind, "The keys of an experiment's file", describe_keys([&](Keys& keys) { config.declare(keys); })}};
  }
  std::vector<Listing> listings;
  for (const Registry::Entry& entry : registry().entries()) {
    if (entry.kind == kind) {
      const std::shared_ptr<Component> component = entry.create();
      listings.push_back(
          {entry.name, entry.help, describe_keys([&](Keys& keys) { component->declare(keys); })});
    }
  }
  return listings;
}

void add_rows(const std::vector<KeyInfo>& keys, const std::string& parent, std::vector<TableRow>& rows) {
  for (const KeyInfo& key : keys) {
    const std::string path = join_path(parent, key.name);
    rows.push_back(
        {path, key.type, key.required ? "required" : key.fallback,
         key.rules.empty() ? key.help : fmt::format("{} ({})", key.help, fmt::join(key.rules, ", "))});
    add_rows(key.nested, path + (key.type.starts_with("name:") || key.name == "stages" ? ".*" : ""), rows);
  }
}

std::string as_text(const Listing& listing, std::vector<TableRow> rows) {
  for (TableRow& row : rows) {
    row.front().insert(0, "    ");
  }
  return fmt::format("  {}: {}\n{}", listing.name, listing.help, format_table(rows, "llll"));
}

std::string as_markdown(const Listing& listing, const std::vector<TableRow>& rows) {
  std::string text = fmt::format("\n### {}\n\n{}.\n", listing.name, listing.help);
  text += rows.empty() ? "" : "\n| Key | Type | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const TableRow& row : rows) {
    text +=
        fmt::format("| `{}` | {} | {} | {} |\n", row[0], fmt::join(split(row[1], '|'), "or"), row[2], row[3]);
  }
  return text;
}

// A kind may be named in the plural, as a config does.
std::string singular(const std::string& word, const std::vector<std::string>& kinds) {
  for (const std::string& kind : kinds) {
    if (std::ranges::contains(std::array{kind, kind + "s", kind + "es"}, word)) {
      return kind;
    }
  }
  throw Mistake(fmt::format("there is no kind '{}'", word), suggest(word, kinds));
}

int list(const Arguments& arguments) {
  std::vector<std::string> kinds = registry().kinds();
  kinds.insert(kinds.begin(), kConfigKind);
  if (arguments.has("kind")) {
    kinds = {singular(arguments.text("kind"), kinds)};
  }
  const bool markdown = arguments.has("markdown");
  std::string text =
      markdown ? "# Reference\n\nEvery key and component. `retort list --markdown` writes this page.\n" : "";
  for (const std::string& kind : kinds) {
    text += markdown ? fmt::format("\n## {}\n", kind) : kind + '\n';
    std::vector<Listing> listings = listings_of(kind);
    if (arguments.has("name")) {
      listings = {Listing(require_named(listings, kind, {arguments.text("name"), {}}))};
    }
    for (const Listing& listing : listings) {
      std::vector<TableRow> rows;
      add_rows(listing.keys, {}, rows);
      text += markdown ? as_markdown(listing, rows) : as_text(listing, rows);
    }
  }
  fmt::print("{}", text);
  return 0;
}

}  // namespace

Command list_command() {
  return {"list",
          "Show the registered components, with their keys and defaults.",
          {{"kind", "[KIND]", "such as model, loss or optimizer; `config` for the file's own keys",
            Option::Kind::kPositional},
           {"name", "[NAME]", "one component of that kind", Option::Kind::kPositional},
           {"markdown", "", "writes the reference page", Option::Kind::kSwitch}},
          list};
}

}  // namespace retort::cli
