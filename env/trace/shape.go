package trace

// The figures that Synthesize follows. They describe Huawei-East-1 (Sheng et al., IJCAI 2022): shares
// and never-deleted VMs as its publisher charts them, the rest as measured on its deleted VMs.
// A batch is a run of requests for one flavour, at most 5 s apart.

// flavorShape describes the requests for one flavour.
type flavorShape struct {
	cpu, mem float64
	vms      int // in 100,000 requests
	never    int // in 1,000 VMs, those never deleted
	batched  int // in 100 VMs, those that come in batches
	batch    int // the mean size of a batch
	// The lifetimes, in seconds, of VMs that come alone and in batches.
	alone, together quantiles
}

var flavorShapes = []flavorShape{
	{1, 1, 22000, 76, 31, 5, quantiles{25, 62, 69, 190, 250, 2300, 40e3, 520e3, 1500e3}, quantiles{28, 71, 360, 1200, 3000, 53e3, 490e3, 760e3, 1300e3}},
	{1, 2, 43800, 17, 89, 9, quantiles{25, 29, 60, 1200, 4000, 18e3, 260e3, 530e3, 1300e3}, quantiles{400, 2500, 3200, 5700, 14e3, 30e3, 55e3, 72e3, 600e3}},
	{1, 4, 2700, 9, 17, 4, quantiles{25, 27, 29, 59, 350, 1800, 2500, 9800, 400e3}, quantiles{25, 37, 200, 510, 2600, 3000, 6000, 6200, 6400}},
	{2, 4, 13400, 111, 53, 6, quantiles{25, 28, 33, 180, 1800, 8100, 150e3, 550e3, 1300e3}, quantiles{28, 200, 830, 1900, 5800, 13e3, 16e3, 280e3, 1000e3}},
	{2, 8, 1900, 59, 7, 2, quantiles{25, 27, 29, 58, 1200, 8800, 500e3, 530e3, 1300e3}, quantiles{25, 28, 56, 500, 3400, 95e3, 500e3, 520e3, 600e3}},
	{4, 8, 9100, 177, 42, 5, quantiles{25, 29, 31, 60, 1200, 3400, 86e3, 620e3, 1300e3}, quantiles{27, 250, 1200, 3300, 4400, 16e3, 240e3, 770e3, 1300e3}},
	{4, 16, 1700, 94, 7, 3, quantiles{25, 29, 57, 360, 4900, 5000, 6000, 15e3, 700e3}, quantiles{26, 200, 490, 510, 1200, 74e3, 800e3, 1000e3, 1300e3}},
	{8, 16, 2700, 413, 19, 4, quantiles{25, 28, 29, 41, 61, 640, 25e3, 300e3, 1600e3}, quantiles{28, 200, 410, 510, 1700, 15e3, 340e3, 1200e3, 1500e3}},
	{8, 32, 1000, 199, 11, 4, quantiles{27, 29, 30, 57, 130, 510, 910, 40e3, 500e3}, quantiles{28, 200, 500, 4200, 19e3, 130e3, 600e3, 630e3, 650e3}},
	{12, 24, 500, 0, 0, 2, quantiles{27, 29, 31, 33, 58, 60, 62, 69, 12e3}, quantiles{}},
	{16, 32, 900, 71, 21, 3, quantiles{27, 31, 32, 56, 64, 500, 520, 610, 900e3}, quantiles{31, 1800, 4700, 22e3, 85e3, 250e3, 520e3, 680e3, 800e3}},
	{24, 48, 2, 0, 0, 2, quantiles{100e3, 300e3, 600e3, 1000e3, 1100e3, 1200e3, 1200e3, 1200e3, 1200e3}, quantiles{}},
	{32, 64, 150, 319, 78, 7, quantiles{200, 1600, 31e3, 37e3, 55e3, 490e3, 980e3, 1000e3, 1100e3}, quantiles{260, 280, 290, 310, 27e3, 230e3, 990e3, 1200e3, 1300e3}},
	{48, 96, 2, 0, 0, 2, quantiles{5000, 50e3, 130e3, 260e3, 400e3, 470e3, 500e3, 500e3, 500e3}, quantiles{}},
	{64, 128, 200, 0, 70, 3, quantiles{10e3, 14e3, 29e3, 43e3, 56e3, 120e3, 360e3, 470e3, 550e3}, quantiles{10e3, 13e3, 17e3, 36e3, 51e3, 63e3, 120e3, 140e3, 150e3}},
}

var (
	// pauses holds the seconds from one batch or single request to the next, at the usual rate.
	pauses = quantiles{0.5, 3.5, 10, 26, 54, 102, 170, 240, 430}
	// hourlyRates holds the rate of requests in each hour of the day, in tenths of the mean.
	hourlyRates = [24]int{10, 13, 13, 13, 10, 10, 12, 13, 11, 11, 10, 10, 10, 11, 10, 9, 9, 8, 8, 8, 8, 8, 8, 8}
	// All pauses are multiplied by one of these, in tenths, which changes every few hours.
	paces = []int{3, 6, 9, 11, 13, 17}
	// A source's rate is multiplied by one of each of these, in quarters. Both have a mean of 1.
	slowRates = []int{1, 2, 3, 4, 4, 5, 6, 7}
	fastRates = []int{1, 1, 1, 2, 2, 3, 6, 16}
)

// quantiles describes a distribution by its values at quantileRanks.
type quantiles [len(quantileRanks)]float64

// quantileRanks is in thousandths.
var quantileRanks = [...]int{0, 100, 250, 500, 750, 900, 970, 990, 1000}
