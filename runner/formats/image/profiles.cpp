#include "runner/formats/image/profiles.hpp"

#include <algorithm>

#include "runner/base/files/files.hpp"
#include "runner/base/text/strings.hpp"

namespace gridkiln {
namespace {

std::string bytes_of(cmsHPROFILE made) {
  const Profile profile(made, cmsCloseProfile);
  cmsUInt32Number size = 0;
  if (!profile || cmsSaveProfileToMem(made, nullptr, &size) == 0) return "";
  std::string bytes(size, '\0');
  cmsSaveProfileToMem(made, bytes.data(), &size);
  // LittleCMS has no call to set the date, and today's would make each run's files differ.
  return bytes.replace(24, 12, std::string("\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12));
}

}  // namespace

Profile open_profile(const std::string& bytes) {
  Profile profile(cmsOpenProfileFromMem(bytes.data(), static_cast<cmsUInt32Number>(bytes.size())),
                  cmsCloseProfile);
  if (!profile) throw ImageError("LittleCMS cannot read the colour profile");
  return profile;
}

const std::string& srgb_profile() {
  static const std::string kBytes = bytes_of(cmsCreate_sRGBProfile());
  return kBytes;
}

std::string profile_for(const ColourSpace& tags, int colours) {
  using Primaries = std::array<double, 8>;
  const std::map<unsigned, Primaries> by_code{{1, kSrgbPrimaries},
                                              {5, {0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06}},
                                              {6, {0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07}},
                                              {9, {0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046}},
                                              {11, {0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}},
                                              {12, {0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06}}};
  constexpr std::array kSrgbCurve{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
  constexpr std::array kRec709Curve{1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081};
  const unsigned transfer = tags.cicp.empty() ? 13 : byte_at(tags.cicp, 1);
  const bool is_rec709 = transfer == 1 || transfer == 6 || transfer == 14 || transfer == 15;
  const std::map<unsigned, double> powers{{4, 2.2}, {5, 2.8}, {8, 1}};
  if (!tags.cicp.empty() && (!by_code.contains(byte_at(tags.cicp, 0)) || byte_at(tags.cicp, 3) == 0 ||
                             (transfer != 13 && !is_rec709 && !powers.contains(transfer))))
    return "";
  const bool has_gamma = tags.cicp.empty() && !tags.srgb_intent && tags.gamma > 0;
  const double power = has_gamma ? 1 / *tags.gamma : powers.contains(transfer) ? powers.at(transfer) : 0;
  const std::unique_ptr<cmsToneCurve, void (*)(cmsToneCurve*)> curve(
      power > 0 ? cmsBuildGamma(nullptr, power)
                : cmsBuildParametricToneCurve(nullptr, 4, (is_rec709 ? kRec709Curve : kSrgbCurve).data()),
      cmsFreeToneCurve);
  if (!curve) return "";
  if (colours < 3) return bytes_of(cmsCreateGrayProfile(cmsD50_xyY(), curve.get()));
  const Primaries xy =
      tags.cicp.empty() ? tags.primaries.value_or(kSrgbPrimaries) : by_code.at(byte_at(tags.cicp, 0));
  const cmsCIExyY white{xy[0], xy[1], 1};
  const cmsCIExyYTRIPLE primaries{{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
  const std::array curves{curve.get(), curve.get(), curve.get()};
  return bytes_of(cmsCreateRGBProfile(&white, &primaries, curves.data()));
}

std::string read_profile(const std::string& path) {
  std::string bytes = read_file(path);
  const cmsColorSpaceSignature space = cmsGetColorSpace(open_profile(bytes).get());
  if (space != cmsSigRgbData && space != cmsSigGrayData)
    throw ImageError("it is a profile for neither gray nor RGB");
  return bytes;
}

}  // namespace gridkiln
