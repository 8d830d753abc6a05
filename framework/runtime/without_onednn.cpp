// Takes the place of onednn/ in a build without that library. LibTorch's own convolutions then do the work.

#include "core/error.h"
#include "runtime/onednn/int8_layers.h"
#include "runtime/onednn/planned_convolver.h"

namespace retort::onednn {
namespace {

Mistake missing_onednn() {
  return Mistake("int8 needs oneDNN 3, which this build lacks", "docs/building.md says how to get it");
}

}  // namespace

c10::intrusive_ptr<Convolver> planned_convolver(const ConvOptions& /*conv*/, bool /*fixed*/) {
  return nullptr;
}

std::shared_ptr<const Layer> quantizer(const Coding& /*output*/) { throw missing_onednn(); }

std::shared_ptr<const Layer> int8_convolution(const Conv2d& /*conv*/, Epilogue /*epilogue*/,
                                              const ConvolutionCodings& /*codings*/) {
  throw missing_onednn();
}

}  // namespace retort::onednn
