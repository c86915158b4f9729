#include "runner/engine/kinds.hpp"

#include "runner/jobs/conduction/kind.hpp"
#include "runner/jobs/heat/kind.hpp"
#include "runner/jobs/image/kind.hpp"

namespace gridkiln {

std::span<const JobKind* const> job_kinds() {
  static const std::vector<const JobKind*> kKinds{
      &heat_kind(),        //
      &conduction_kind(),  //
      &image_kind(),       //
  };
  return kKinds;
}

const JobFormat& job_format() {
  static const JobFormat kJobFormat({job_kinds().begin(), job_kinds().end()});
  return kJobFormat;
}

}  // namespace gridkiln
