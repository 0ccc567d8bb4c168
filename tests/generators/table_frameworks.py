"""Makes the samples of the table readers by running the real tools on a tiny synthetic task.

    pip install torch lightning dvclive hydra-core keras matplotlib mmengine-lite opencv-python-headless
    python tests/generators/table_frameworks.py

Only the files that sitegen reads are kept. The tools' other files name the machine they ran on.
"""

import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
EPOCHS = 3


def make_points(count):
    import torch

    inputs = torch.randn(count, 4)
    return torch.utils.data.TensorDataset(inputs, inputs.sum(dim=1, keepdim=True))


def run_lightning():
    import lightning
    import torch

    class Regression(lightning.LightningModule):
        def __init__(self, lr, width):
            super().__init__()
            self.save_hyperparameters()
            self.net = torch.nn.Linear(width, 1)

        def training_step(self, batch):
            loss = torch.nn.functional.mse_loss(self.net(batch[0]), batch[1])
            self.log("train_loss", loss)
            return loss

        def validation_step(self, batch):
            self.log("val_loss", torch.nn.functional.mse_loss(self.net(batch[0]), batch[1]))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=self.hparams.lr)

    lightning.seed_everything(0)
    logger = lightning.pytorch.loggers.CSVLogger(".")
    trainer = lightning.Trainer(max_epochs=EPOCHS, logger=logger, log_every_n_steps=2, accelerator="cpu")
    trainer.fit(Regression(0.05, 4), *(torch.utils.data.DataLoader(make_points(n), 8) for n in (32, 16)))
    keep("lightning", "lightning_logs/version_0/metrics.csv", "lightning_logs/version_0/hparams.yaml")


def run_keras():
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    keras.utils.set_random_seed(0)
    inputs, targets = make_points(48).tensors
    Path("keras").mkdir()
    for _ in range(2):  # the second fit starts afresh, and is appended
        model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
        model.compile("sgd", "mse", metrics=["mae"])
        logger = keras.callbacks.CSVLogger("keras/training.log", append=True)
        held_out = (inputs[32:], targets[32:])
        model.fit(inputs[:32], targets[:32], 8, EPOCHS, callbacks=[logger], validation_data=held_out)
    keep("csv", "keras/training.log")


def run_dvclive():
    os.environ["DVC_NO_ANALYTICS"] = "1"
    from dvclive import Live

    with Live("run/dvclive", save_dvc_exp=False, dvcyaml=None) as live:
        live.log_params({"lr": 0.05, "model": {"width": 4}})
        for epoch in range(EPOCHS):
            live.log_metric("train/loss", 1 / (epoch + 1))
            live.log_metric("val/loss", 1.25 / (epoch + 1), timestamp=True)
            live.next_step()
        live.log_metric("test/accuracy", 0.875, plot=False)
    keep("dvclive", "run/dvclive/plots/metrics/*/*.tsv", "run/dvclive/*.json", "run/dvclive/params.yaml")


def run_hydra():
    import hydra
    from hydra.core.config_store import ConfigStore

    store = ConfigStore.instance()
    store.store("small", {"width": 4}, group="model")
    store.store("large", {"width": 64}, group="model")
    store.store("config", {"defaults": [{"model": "small"}, "_self_"], "optimizer": {"lr": 0.1}})
    sys.argv[1:] = ["-m", "model=small,large", "optimizer.lr=3e-4", "+seed=1", "hydra.sweep.dir=multirun"]
    hydra.main(config_name="config", version_base=None)(lambda config: None)()
    keep("hydra", "multirun/*/.hydra/config.yaml", "multirun/*/.hydra/overrides.yaml")


def run_mmengine():
    import torch
    from mmengine.evaluator import BaseMetric
    from mmengine.model import BaseModel
    from mmengine.runner import Runner

    class Regression(BaseModel):
        def __init__(self):
            super().__init__()
            self.net = torch.nn.Linear(4, 1)

        def forward(self, inputs, targets, mode):
            error = self.net(inputs) - targets
            return {"loss": error.square().mean()} if mode == "loss" else error.abs().flatten().tolist()

    class MeanError(BaseMetric):
        def process(self, batch, errors):
            self.results += errors

        def compute_metrics(self, errors):
            return {"mae": sum(errors) / len(errors)}

    torch.manual_seed(0)
    runner = Runner(
        Regression(),
        "work",
        train_dataloader=torch.utils.data.DataLoader(make_points(32), 8),
        val_dataloader=torch.utils.data.DataLoader(make_points(16), 8),
        train_cfg={"by_epoch": True, "max_epochs": EPOCHS},
        val_cfg={},
        val_evaluator={"type": MeanError},
        optim_wrapper={"optimizer": {"type": "SGD", "lr": 0.05}},
        default_hooks={"logger": {"type": "LoggerHook", "interval": 2}},
        visualizer={"type": "Visualizer", "vis_backends": [{"type": "LocalVisBackend"}]},
    )
    runner.train()
    Path("work", runner.timestamp).rename("20260302_100000")  # named after its start, so it would pile up
    keep("mmengine", "20260302_100000/vis_data/scalars.json")


def keep(reader, *globs):
    for path in (path for glob in globs for path in Path().glob(glob)):
        (SAMPLES / reader / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, SAMPLES / reader / path)


if __name__ == "__main__":
    for run in (run_lightning, run_keras, run_dvclive, run_hydra, run_mmengine):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            run()
