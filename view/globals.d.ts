// page.html loads the copy of uPlot in third_party as a global. The npm package gives its types.
import library from "uplot";

declare global {
  export import uPlot = library;
}
