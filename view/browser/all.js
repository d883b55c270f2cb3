// All the tests in one process, so that they share one browser.

import "./replay.test.js";
import "./using.test.js";
import "./fleet.test.js";
import "./runs.test.js";
