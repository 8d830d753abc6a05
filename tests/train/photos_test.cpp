#include "config/document.h"
#include "core/text.h"
#include "tests/support/image_files.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

constexpr const char* kPhotosBase = R"(datasets:
  train:
    type: image_folder
    root: train
    transforms: [{type: random_resized_crop, size: 16}, horizontal_flip]
  val: {type: image_folder, root: val}
models:
  student: {type: convnet, channels: [8], preprocessing: {size: 16, mean: 0.5, std: 0.25}}
stages:
  - name: learn
    steps: 60
    train: {dataset: train, batch_size: 8}
    validate: {dataset: val, every_steps: 60}
    losses: {labels: {type: cross_entropy, input: student}}
    optimizer: {type: sgd, lr: 0.02}
)";

// The validation folder lacks the first class.
class Photos : public InProcess {
 protected:
  void SetUp() override {
    if (!has_image_libraries()) {
      GTEST_SKIP() << "this build reads no image files";
    }
    write_image_folder("train", {"ant", "bee", "cat"}, 8);
    write_image_folder("val", {"bee", "cat"}, 3);
    folder.write("base.yaml", kPhotosBase);
  }

  // The cells of each line that `predict` prints.
  std::vector<Words> predicted(const std::string& line) const {
    const Ending ending = retort("predict " + line);
    EXPECT_EQ(ending.status, 0) << ending.err;
    std::vector<Words> rows;
    for (const std::string& text : split(ending.out, '\n')) {
      if (!text.empty()) {
        rows.push_back(split(text, '\t'));
      }
    }
    return rows;
  }

  void expect_labels_its_folders(const std::string& line, size_t images) const {
    const std::vector<Words> rows = predicted(line);
    EXPECT_THAT(rows, SizeIs(images));
    for (const Words& row : rows) {
      EXPECT_EQ(row.at(1), fs::path(row.at(0)).parent_path().filename()) << line;
    }
  }

  static Words classes_of(const std::string& model, const std::string& run = "run") {
    return read_as<Words>(
        *load_config(run + "/config.yaml").find("models")->find(model)->find("trained_classes"));
  }
};

TEST_F(Photos, ClassNamesTravelWithTheRunAndItsExport) {
  succeeds();
  EXPECT_EQ(records("validate").back()["top1"], 100);
  ASSERT_EQ(retort("export --run run --to out").status, 0);
  fs::remove_all("train");
  for (const std::string source : {"run", "out"}) {
    EXPECT_EQ(evaluate("--per-class --run " + source)["top1_by_class"], Json({{"bee", 100}, {"cat", 100}}));
  }
  fs::rename("val", "new");
  expect_labels_its_folders("--run run new", 6);
  expect_labels_its_folders("--run out new/cat/1.png new/bee", 4);
}

TEST_F(Photos, AClassThatTrainingLacksIsNamed) {
  succeeds();
  write_image_folder("val", {"dog"}, 1);
  EXPECT_THAT(refused("--output other"), HasSubstr("dog"));
  EXPECT_THAT(retort("eval --run run").err, HasSubstr("dog"));
}

TEST_F(Photos, WordsFollowTheTeachersOrder) {
  succeeds("--output teaching --set models.student.classes=[Cat,ant,dog,bee]");
  EXPECT_EQ(classes_of("student", "teaching"), (Words{"cat", "ant", "dog", "bee"}));
  configure(R"(models: {teacher: {type: convnet, channels: [8], weights: teaching}}
stages: [{name: learn, losses: {labels: null, soft: {type: kd, input: student, target: teacher}}}])");
  succeeds();
  EXPECT_EQ(records("baseline").back()["top1"], 100);
  expect_labels_its_folders("--run run val", 6);

  // Unlabelled photos leave the student its teacher's classes.
  write_image_folder("albums", {"1", "2", "3", "4", "5"}, 2);
  succeeds("--output unlabelled --set datasets.train={root:\talbums,labels:\tfalse}");
  EXPECT_EQ(classes_of("student", "unlabelled"), classes_of("student", "teaching"));
}

TEST_F(Photos, AHeadForOtherClassesIsNeverTakenByPosition) {
  succeeds("--output first");
  fs::rename("train/ant", "train/dog");
  configure("models: {student: {weights: {path: first}}}");
  EXPECT_THAT(refused(), HasSubstr("class 0 is 'ant' for student, but 'bee' in the data"));
  succeeds("--set models.student.weights.skip=fc");
  EXPECT_EQ(classes_of("student"), (Words{"bee", "cat", "dog"}));
}

TEST_F(Photos, NamesComeFromWhatLastTrainedTheHead) {
  succeeds("--output first");
  write_image_folder("other", {"dog", "eel"}, 8);
  succeeds(
      "--set parent=first --set models=null --set datasets.train.root=other --set datasets.val.root=other");
  EXPECT_EQ(classes_of("student"), (Words{"dog", "eel", "2"}));
  expect_labels_its_folders("--run run other", 16);

  configure(R"(datasets: {later: {type: image_folder, root: other}}
stages: [{name: learn}, {name: next, steps: 60, train: {dataset: later, batch_size: 8}, validate: {dataset: later},
          losses: {labels: {type: cross_entropy, input: student}}}])");
  succeeds("--overwrite");
  expect_labels_its_folders("--run run other", 16);

  folder.write("indices.csv", "path,label\nother/dog/0.jpg,0\nother/eel/0.jpg,1\n");
  configure(R"(datasets: {train: {type: image_list, path: indices.csv}}
models: {student: {weights: first}})");
  succeeds("--overwrite --set stages.learn.validate=false");
  EXPECT_EQ(predicted("--run run other/dog/0.jpg").at(0).at(1), "0");
}

TEST_F(Photos, AStudentOfUnlabelledPhotosTakesItsFineTunedTeachersClasses) {
  fs::copy("train/ant", "pool");
  configure(R"(datasets: {pool: {type: image_folder, root: pool}}
models: {teacher: {type: convnet, channels: [8]}}
stages:
  - {name: learn, steps: 2, models: {teacher: {requires_grad: true}}, losses: {labels: {input: teacher}}}
  - name: distil
    steps: 2
    train: {dataset: pool, batch_size: 8}
    losses: {soft: {type: kd, input: student, target: teacher}}
    optimizer: {type: sgd, lr: 0.01})");
  succeeds();
  EXPECT_EQ(classes_of("student"), (Words{"ant", "bee", "cat"}));
  EXPECT_THAT(succeeds("--config run/config.yaml --set stages.distil.steps=3"), HasSubstr("resuming"));
}

TEST_F(Photos, NumberedFoldersMatchATablesIndices) {
  write_image_folder("numbered", {"2", "10"}, 2);
  folder.write("indices.csv",
               "numbered/2/0.jpg,2\nnumbered/2/1.png,2\nnumbered/10/0.jpg,10\nnumbered/10/1.png,10\n");
  for (const auto& [table, folders] : {std::pair{"train", "val"}, {"val", "train"}}) {
    configure(fmt::format("datasets: {{{}: {{type: image_list, path: indices.csv}}, {}: {{root: numbered}}}}",
                          table, folders));
    succeeds("--overwrite");
    EXPECT_EQ(records("validate").back()["top1"], 100) << table;
    EXPECT_EQ(evaluate("--run run")["top1"], 100) << table;
  }
}

TEST_F(Photos, ValidationClassesThatNothingPlacesAreRefused) {
  configure(R"(datasets: {train: {labels: false}}
models: {teacher: {type: convnet, weights: random, num_classes: 3}}
stages: [{name: learn, losses: {labels: null, soft: {type: kd, input: student, target: teacher}}}])");
  EXPECT_THAT(refused(),
              HasSubstr("this data names 2 classes, and nothing says which of student's 3 they are"));
  EXPECT_THAT(refused("--set models.teacher.classes=[ant,bee,dog]"), HasSubstr("'cat'"));
}

TEST_F(Photos, PredictResizesToTheSizeThatACropWasOf) {
  for (const int64_t shade : {0, 1}) {
    const at::Tensor image = at::full({3, 64, 64}, 200 * shade, at::kByte);
    write_image(folder / fmt::format("small/{0}/{0}.png", shade),
                image.slice(1, 0, 16).slice(2, 0, 16).contiguous());
    image.slice(1, 24, 40).slice(2, 24, 40).fill_(200 * (1 - shade));
    write_image(folder / fmt::format("large/{0}/{0}.png", shade), image);
  }
  configure("datasets: {train: {root: small, transforms: [{type: random_crop, size: 16, padding: 1}]}}");
  succeeds("--set stages.learn.validate=false");
  expect_labels_its_folders("--run run large", 2);
}

TEST_F(Photos, OddNamesStayText) {
  const Words names{"${HOME}", "007", "=1+1", "a:\tb", "caf\u00e9", "null", "\u732b"};
  write_image_folder("odd", names, 1);
  const std::string line =
      "--set datasets.train.root=odd --set datasets.val.root=odd --set stages.learn.steps=";
  succeeds(line + "1");
  succeeds(line + "2");
  EXPECT_EQ(evaluate("--run run")["samples"], names.size());
  Words labels;
  for (const Words& row : predicted("--run run --top 9 odd/null")) {
    labels.push_back(row.at(1));
  }
  EXPECT_THAT(labels, AllOf(SizeIs(7), Contains("${HOME}"), Contains("007"), Contains("'=1+1"),
                            Contains("a:\\x09b"), Contains("null"), Contains("\u732b")));
}

TEST_F(Photos, PredictionsAreTheSoftmaxThatScoringSees) {
  succeeds("--set stages.learn.steps=3");
  const Ending ending = retort("predict --run run --json --top 3 val");
  double loss = 0;
  for (const std::string& line : split(ending.out, '\n') | std::views::take(6)) {
    const Json record = Json::parse(line);
    for (const Json& guess : record["predictions"]) {
      const bool is_right =
          guess["label"] == fs::path(record["input"].get<std::string>()).parent_path().filename().string();
      loss -= is_right ? std::log(guess["probability"].get<double>()) / 6 : 0;
    }
  }
  EXPECT_NEAR(loss, records("validate").back()["loss"], 1e-5);
}

TEST_F(Photos, WithoutValidationPredictTakesTheCentreOfTheTrainingCrop) {
  succeeds("--set stages.learn.validate=false");
  expect_labels_its_folders("--run run train", 24);
  EXPECT_EQ(
      predicted("--run run val"),
      predicted("--run run --dataset val --set "
                "datasets.val.transforms=[{type:\tresize,size:\t18},{type:\tcenter_crop,size:\t16}] val"));
}

TEST_F(Photos, AModelOfArraysTakesArraysAndImagesOfAnySize) {
  const at::Tensor labels = at::arange(16).remainder(2);
  const at::Tensor pixels = (labels * 200).view({16, 1, 1, 1}).expand({-1, 1, 16, 16}).to(at::kByte);
  write_samples("shades.safetensors", {{"inputs", pixels.contiguous()}, {"labels", labels}});
  configure(
      "datasets: {train: {type: tensors, path: shades.safetensors}, val: {type: tensors, path: "
      "shades.safetensors}}");
  succeeds();
  write_image(folder / "bright.png", at::full({3, 40, 50}, 200, at::kByte));
  const std::vector<Words> rows = predicted("--run run shades.safetensors bright.png");
  ASSERT_THAT(rows, SizeIs(17));
  EXPECT_EQ(rows[0][1], "0");
  EXPECT_EQ(rows[1][0], "shades.safetensors[1]");
  EXPECT_EQ(rows[16], (Words{"bright.png", "1", rows[1][2]}));
}

TEST_F(Photos, PredictNamesBadInputs) {
  succeeds("--set stages.learn.steps=1");
  folder.write("notes.jpg", "not a photo");
  fs::create_directory("empty");
  for (const auto& [input, message] : {std::pair{"notes.jpg", "notes.jpg"},
                                       {"absent.png", "absent.png"},
                                       {"empty", "empty"},
                                       {"", "name at least one image"},
                                       {"--tpo val", "did you mean '--top'"}}) {
    const Ending ending = retort(fmt::format("predict --run run {}", input));
    EXPECT_EQ(ending.status, kMistaken) << input;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace retort::testing
