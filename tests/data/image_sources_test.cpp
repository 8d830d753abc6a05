#include "data/images/folder_walk.h"
#include "data/loader.h"
#include "tests/data/image_fixture.h"
#include "tests/support/scoped_variable.h"

namespace retort::testing {
namespace {

class ImageFolders : public ImageTest {
 public:
  // Image i of class c has the shade 10 * c + i.
  void draw_classes(const std::string& root, const std::vector<int>& counts) const {
    for (int label = 0; label < std::ssize(counts); ++label) {
      for (int index = 0; index < counts[label]; ++index) {
        draw(fmt::format("{}/class{}/{}.png", root, label, index), 10 * label + index);
      }
    }
  }

  std::string mistake_in(const std::string& name, const std::string& keys = {}) const {
    return mistake_from([&] { whole(folder(name, keys)); });
  }
};

TEST_F(ImageFolders, HaveTorchvisionsOrder) {
  int shade = 0;
  for (const char* name : {"10/x.png", "9/x.PNG", "Zebra/10.Jpeg", "Zebra/9.jpg", "ant/z.png", "ant/a/1.png",
                           "ant/a-b/1.png", "ant/a/b/1.png", "élan/été.webp", "猫/写真 1.JPG"}) {
    draw(fs::path("data") / name, shade++);
  }
  for (const char* stray : {".DS_Store", "ant/._z.png", "ant/Thumbs.db", "ant/notes.txt", ".cache/1.png",
                            "ant/.thumbnails/1.png", "__MACOSX/ant/z.png", "loose.png"}) {
    scratch.write(fs::path("data") / stray, "no image");
  }
  const auto dataset = folder("data");
  EXPECT_THAT(dataset->class_names(), ElementsAre("10", "9", "Zebra", "ant", "élan", "猫"));
  EXPECT_THAT(shades_of(dataset), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(labels_of(dataset), ElementsAre(0, 1, 2, 2, 3, 3, 3, 3, 4, 5));
  EXPECT_EQ(dataset->info().num_classes, 6);
}

TEST_F(ImageFolders, FollowLinksButNotRoundInCircles) {
  draw("data/a/1.png", 1);
  draw("elsewhere/2.png", 2);
  fs::create_directory_symlink(scratch / "elsewhere", scratch / "data/b");
  fs::create_symlink(scratch / "elsewhere/2.png", scratch / "data/a/2.png");
  fs::create_directory_symlink("..", scratch / "data/a/up");
  fs::create_directory_symlink(".", scratch / "data/here");
  fs::create_symlink("itself", scratch / "data/a/itself");
  EXPECT_THAT(shades_of(folder("data")), ElementsAre(1, 2, 2));
  EXPECT_THAT(labels_of(folder("data")), ElementsAre(0, 0, 1));

  fs::create_symlink("gone.png", scratch / "data/a/3.png");
  EXPECT_THAT(mistake_in("data"), AllOf(HasSubstr("3.png"), HasSubstr("No such file")));
}

TEST_F(ImageFolders, MayHaveNoLabels) {
  draw("data/b.png", 2);
  draw("data/a.png", 1);
  EXPECT_FALSE(whole(folder("data")).contains("labels"));
  EXPECT_EQ(folder("data")->info().num_classes, std::nullopt);

  draw("data/2019/c.png", 3);
  const auto hidden = folder("data", "labels: false");
  EXPECT_THAT(shades_of(hidden), ElementsAre(3, 1, 2));
  EXPECT_FALSE(whole(hidden).contains("labels"));
  EXPECT_THAT(list_image_files(scratch / "data"),
              ElementsAre(scratch / "data/a.png", scratch / "data/b.png", scratch / "data/2019/c.png"));
}

TEST_F(ImageFolders, AreLimitedEvenly) {
  draw_classes("data", {5, 1, 4});
  EXPECT_THAT(shades_of(folder("data", "limit: 6")), ElementsAre(0, 1, 2, 10, 20, 21));
  EXPECT_THAT(shades_of(folder("data", "limit: 2, labels: false")), ElementsAre(0, 10));
  EXPECT_EQ(folder("data", "limit: 2")->info().num_classes, 3);
  EXPECT_EQ(folder("data", "limit: 99")->info().size, 10);
}

TEST_F(ImageFolders, HoldOutSamplesAndNoticeLeaks) {
  draw_classes("data", {5, 5});
  draw_classes("other", {5, 5});
  const auto held = folder("data", "holdout: {size: 3, use: held_out}");
  const auto rest = folder("data/", "holdout: {size: 3, use: rest}");
  std::vector<int64_t> both;
  std::ranges::merge(shades_of(held), shades_of(rest), std::back_inserter(both));
  EXPECT_EQ(both, shades_of(folder("data")));
  EXPECT_EQ(held->leaked_into(*rest), 0);
  EXPECT_EQ(held->leaked_into(*folder("data/.")), 3);
  EXPECT_EQ(held->leaked_into(*folder("data", "labels: false")), 0);
  EXPECT_EQ(held->leaked_into(*folder("other")), 0);
}

TEST_F(ImageFolders, TakeTheIndicesOfOtherClasses) {
  draw_classes("data", {1, 0, 2});
  const auto dataset = folder("data");
  const uint64_t before = dataset->fingerprint();
  const std::vector<std::string> names = {"class0", "class1", "class2", "class3"};
  dataset->number_classes_as(names);
  EXPECT_THAT(labels_of(dataset), ElementsAre(0, 2, 2));
  EXPECT_EQ(dataset->info().num_classes, 4);
  EXPECT_EQ(dataset->class_names(), names);
  EXPECT_NE(dataset->fingerprint(), before);
  EXPECT_THAT(mistake_from([&] { dataset->number_classes_as({"class0", "Class2"}); }),
              AllOf(HasSubstr("of the class 'class2'"), HasSubstr("did you mean 'Class2'")));
}

TEST_F(ImageFolders, KeepTheirFingerprintWhenMovedButNotWhenChanged) {
  draw_classes("data", {2, 2});
  const uint64_t first = folder("data")->fingerprint();
  fs::copy(scratch / "data", scratch / "copy", fs::copy_options::recursive);
  EXPECT_EQ(folder("copy")->fingerprint(), first);
  draw("copy/class1/1.png", 12);
  EXPECT_NE(folder("copy")->fingerprint(), first);
  fs::rename(scratch / "data/class0/1.png",
             scratch / "data/class1/-1.png");  // The same order, but another label.
  EXPECT_NE(folder("data")->fingerprint(), first);
}

TEST_F(ImageFolders, SkipUnreadableFilesOnlyIfTold) {
  draw_classes("data", {2, 2});
  scratch.write("data/class0/1.png", "damaged");
  EXPECT_THAT(mistake_from([&] { folder("data"); }), HasSubstr("class0/1.png"));
  EXPECT_THAT(shades_of(folder("data", "skip_unreadable: true")), ElementsAre(0, 10, 11));
  EXPECT_THAT(labels_of(folder("data", "skip_unreadable: true")), ElementsAre(0, 1, 1));
  scratch.write("bad/1.jpg", "");
  EXPECT_THAT(mistake_in("bad", "skip_unreadable: true"), HasSubstr("1 of the 1 images"));
}

TEST_F(ImageFolders, RememberWhichOfManyFilesFailUntilOneChanges) {
  const ScopedVariable cache("RETORT_CACHE", (scratch / "cache").string());
  draw("sound.png", 1);
  fs::create_directory(scratch / "data");
  for (int index = 0; index < 1200; ++index) {
    fs::create_symlink(scratch / "sound.png", scratch / fmt::format("data/{:04}.png", index));
  }
  scratch.write("data/0001x.png", "damaged");
  EXPECT_THAT(mistake_from([&] { whole(folder("data")); }), HasSubstr("0001x.png"));
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(folder("data", "skip_unreadable: true")->info().size, 1200);
    EXPECT_EQ(std::ranges::distance(fs::directory_iterator(scratch / "cache/unreadable")), 1);
  }
  fs::remove(scratch / "data/0002.png");
  scratch.write("data/0002.png", "damaged");
  EXPECT_EQ(folder("data", "skip_unreadable: true")->info().size, 1199);
}

TEST_F(ImageFolders, NameWhatIsWrong) {
  draw("data/a/1.png", 1, 4);
  draw("data/a/2.png", 1, 5);
  EXPECT_THAT(mistake_in("data"), AllOf(HasSubstr("2.png' comes out as 5x5"), HasSubstr("1.png' as 4x4"),
                                        HasSubstr("center_crop")));
  EXPECT_THAT(mistake_in("date"), AllOf(HasSubstr("root"), HasSubstr("did you mean 'data'")));
  EXPECT_THAT(mistake_in("data/a/1.png"), HasSubstr("not a folder"));
  EXPECT_THAT(mistake_in("data", "channels: 2"), HasSubstr("must be 1 or 3"));
  scratch.write("phone/1.HEIC", "");
  EXPECT_THAT(mistake_in("phone"), AllOf(HasSubstr("has no JPEG"), HasSubstr("1.HEIC")));
}

TEST_F(ImageFolders, KnowBeforeLoadingWhetherTheyAreFramed) {
  const auto lacks_framing = [](const std::string& chain) {
    return from_yaml<std::shared_ptr<Dataset>>("{type: image_folder, root: x, transforms: [" + chain + "]}")
        ->lacks_framing();
  };
  EXPECT_TRUE(lacks_framing("horizontal_flip, {type: pad, padding: 1}"));
  for (const char* framing : {"resize", "center_crop", "random_crop", "random_resized_crop"}) {
    EXPECT_FALSE(lacks_framing(fmt::format("horizontal_flip, {{type: {}, size: 4}}", framing)));
  }
}

TEST_F(ImageFolders, GiveTheSameBatchesWithAnyNumberOfWorkers) {
  write_image_folder(scratch / "data", {"cat", "dog"}, 5);
  const auto dataset = folder("data", "transforms: [{type: random_resized_crop, size: 16}, horizontal_flip]");
  Loader plain(dataset, {.batch_size = 4, .shuffle = true}, RandomKey(1));
  Loader threaded(dataset, {.batch_size = 4, .shuffle = true, .workers = 3}, RandomKey(1));
  threaded.stop_after(7);
  for (int batch = 0; batch < 7; ++batch) {
    EXPECT_TRUE(is_close(threaded.next().at("inputs"), plain.next().at("inputs"), 0));
  }
}

class ImageLists : public ImageTest {
 public:
  void SetUp() override {
    ImageTest::SetUp();
    if (!IsSkipped()) {
      draw("a.png", 1);
      draw("in/b, \"é\".png", 2);
      draw("in/c d.png", 3);
    }
  }

  std::string mistake_in(const std::string& text, const std::string& keys = {}) const {
    return mistake_from([&] { table(text, keys); });
  }
};

TEST_F(ImageLists, AreReadAsPeopleSaveThem) {
  const std::string untidy =
      "My photos, 2024\n\nid\t label \tnote\tpath\n1\t2\t\"two\nlines\"\ta.png\n\n"
      "2\t0.0\t\tin/b, \"é\".png\n3\t01\t\"so\" it is\t in/c d.png \n";
  const std::u16string_view wide =
      u"\uFEFFpath\tlabel\r\na.png\t2\r\nin/b, \"é\".png\t0\r\nin/c d.png\t1\r\n";
  for (const std::string& text : std::vector<std::string>{
           "path,label\na.png,2\n\"in/b, \"\"é\"\".png\",0\nin/c d.png,1",
           "\xEF\xBB\xBFPath;LABEL\r\na.png;2\r\nin/b, \"é\".png;0\r\nin\\c d.png;1\r\n;\r\n",
           untidy,
           "My photos\ra.png|2\rin/b, \"é\".png|0\rin/c d.png|1\r",
           "path;label;\na.png;2;a note\npath;label;\nin/b, \"é\".png;0;\nin/c d.png;1;\n",
           "a.png 2\nin/b, \"é\".png 0\nin/c d.png  1\n",
           {reinterpret_cast<const char*>(wide.data()), 2 * wide.size()}}) {
    const auto dataset = table(text);
    EXPECT_THAT(shades_of(dataset), ElementsAre(1, 2, 3)) << text;
    EXPECT_THAT(labels_of(dataset), ElementsAre(2, 0, 1)) << text;
    EXPECT_THAT(dataset->class_names(), ElementsAre()) << text;
  }
}

TEST_F(ImageLists, TakeLabelsAsWordsOrNone) {
  const auto words = table("file,kind\na.png,dog\nin/c d.png,cat\n", "columns: {path: file, label: kind}");
  EXPECT_THAT(words->class_names(), ElementsAre("cat", "dog"));
  EXPECT_THAT(labels_of(words), ElementsAre(1, 0));
  EXPECT_THAT(
      table("a.png,7\na.png,sea\u00A0lion\na.png,\" sea  lion\"\n", "numbers_are_names: true")->class_names(),
      ElementsAre("7", "sea lion"));
  for (const char* text : {"path\nin/b, \"é\".png\na.png\n", "in/b, \"é\".png\na.png\n"}) {
    EXPECT_THAT(shades_of(table(text)), ElementsAre(2, 1));
    EXPECT_FALSE(whole(table(text)).contains("labels"));
  }
  const auto hidden = table("path,label\na.png,4\na.png,\n", "labels: false");
  EXPECT_FALSE(whole(hidden).contains("labels"));
  EXPECT_EQ(hidden->info().num_classes, 5);
}

TEST_F(ImageLists, StartAtTheirRootAndKeepTheFirstRows) {
  const std::string keys = fmt::format("root: '{}', limit: 2", (scratch / "in").string());
  EXPECT_THAT(shades_of(table("c d.png,0\n../a.png,0\nc d.png,1\n", keys)), ElementsAre(3, 1));
}

TEST_F(ImageLists, MatchNumbersToClassesOfThatNameAndElseKeepThem) {
  const auto named = table("a.png,2\na.png,10\n");
  named->number_classes_as({"1", "10", "2"});
  EXPECT_THAT(labels_of(named), ElementsAre(2, 1));
  const auto indexed = table("a.png,1\n");
  EXPECT_THAT(mistake_from([&] { indexed->number_classes_as({"cat"}); }), HasSubstr("labels up to 1"));
  indexed->number_classes_as({"cat", "dog", "eel"});
  EXPECT_THAT(labels_of(indexed), ElementsAre(1));
}

TEST_F(ImageLists, NameTheLineOfAMistake) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"\n", "is empty"},
           {"path,label\n", "list.csv:1: there are no rows"},
           {"file,class\na.png,0\n", "list.csv:1: this is neither a header"},
           {"path,class\na.png,0\n", "list.csv:1: there is no column 'label' among: path, class"},
           {"path,label,Label\na.png,0,1\n", "list.csv:1: more than one column"},
           {"a.png,640,0\n", "list.csv:1: any of these 3 columns"},
           {"a.png;b.png,0\n", "list.csv:1: two kinds of delimiter"},
           {"path,label\n\na.png,0,5\n", "list.csv:3: this row has 3 fields"},
           {"path,label\na.png,\"x\ny\"\na.png,\n", "list.csv:4: this row has no label"},
           {"path,label\n,1\n", "list.csv:2: this row has no path"},
           {"path,label\na.png,\"cat\na.png,dog\n", "list.csv:2: a quote is opened"},
           {"path,label\na.png,0\na.png,-1\n", "list.csv:3: the label -1 is no class index"},
           {"path,label\na.png,0\na.png,n/a\n", "list.csv:3: the label 'n/a' is a name, but 0 on line 2"},
           {"path,label\na.png,0.5\n", "list.csv:2: the label 0.5"},
           {"path,label\na.png,caf\xE9\n", "list.csv:2: this is not UTF-8"},
           {"path,label\na.png,0\nz.png,1\n", "list.csv:3): No such file"}}) {
    EXPECT_THAT(mistake_in(text), HasSubstr(message));
  }
}

}  // namespace
}  // namespace retort::testing
