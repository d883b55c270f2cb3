// Package view shows episodes and training runs in a browser.
//
// A page is one HTML file that holds its data, styles and scripts, so it works offline. The
// simulator runs here and the page only replays what was recorded. The scripts in web/ are embedded
// as they are; Node is needed only to check them.
package view
