#include "metrics/metrics_log.h"

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <fstream>

namespace retort {
namespace {

using Json = nlohmann::ordered_json;

Json heading(const std::string& event, const Moment& moment) {
  return {{"event", event}, {"stage", moment.stage}, {"epoch", moment.epoch}, {"step", moment.step}};
}

Json object_of(const NamedNumbers& numbers) {
  Json object = Json::object();
  for (const auto& [name, number] : numbers) {
    object[name] = number;
  }
  return object;
}

std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Passes over a line that a crash cut short.
void for_each_record(const fs::path& file,
                     const std::function<void(const std::string&, const Json&)>& visit) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (const Json record = Json::parse(line, nullptr, /*allow_exceptions=*/false); record.contains("step")) {
      visit(line, record);
    }
  }
}

}  // namespace

std::string ScoreRecord::describe() const {
  return fmt::format("{} on {} ({} samples): {}", score.model, dataset, score.samples, score.describe());
}

std::string to_json(const TrainRecord& record) {
  Json json = heading("train", record.moment);
  json["loss"] = record.loss;
  json["losses"] = object_of(record.losses);
  json["lr"] = object_of(record.rates);
  json["samples_per_second"] = record.samples_per_second;
  return line_of(json);
}

std::string to_json(const ScoreRecord& record, const NamedNumbers& by_class) {
  Json json = heading(record.event, record.moment);
  json["model"] = record.score.model;
  json["dataset"] = record.dataset;
  json["samples"] = record.score.samples;
  for (const auto& [name, value, where] : record.score.values) {
    json[name] = value;
  }
  if (!by_class.empty()) {
    json["top1_by_class"] = object_of(by_class);
  }
  return line_of(json);
}

std::string metrics_until(const fs::path& file, int64_t step) {
  std::string kept;
  for_each_record(file, [&](const std::string& line, const Json& record) {
    const bool precedes_saving = record.at("event") == "train" || record.at("event") == "validate";
    if (record.at("step") < step || (record.at("step") == step && precedes_saving)) {
      kept += line + '\n';
    }
  });
  return kept;
}

std::vector<ScoreRecord> read_score_records(const fs::path& file) {
  std::vector<ScoreRecord> records;
  for_each_record(file, [&](const std::string& /*line*/, const Json& json) {
    if (!json.contains("model")) {
      return;
    }
    ScoreRecord& record =
        records.emplace_back(json.at("event"), Moment{json.at("stage"), json.at("epoch"), json.at("step")},
                             json.at("dataset"), Score{json.at("model"), json.at("samples")});
    for (const auto& [name, value] : json.items()) {
      if (value.is_number_float()) {
        record.score.values.push_back({name, value.get<double>(), {}});
      }
    }
  });
  return records;
}

}  // namespace retort
