"""The widgets for teaching a nerve model."""

import qt

from ..widgets import button, column, folder_edit, form, plain_label, row, section


class TeachingUi:
    def __init__(self) -> None:
        self.folder, self.rater, self.subject = folder_edit(), qt.QLineEdit(), qt.QLineEdit()
        self.folder.setToolTip("Your outlines are saved in it, as labels.csv and a masks folder.")
        self.rater.setPlaceholderText("your initials")
        self.subject.setToolTip("Whose scan it is. Some subjects are kept out of training, to score the model on.")
        self.start = button("Start", "Show the first scan in the folder that you have not outlined.")
        self.accept = button("Accept, next", "Save the outline as it is now, and show the next scan.")
        self.skip = button("Skip", "Show the next scan, and save nothing of this one.")
        self.add = button("Add the scan above", "Copy its outlined frames into the folder, with their masks.")
        self.nerve_labels = qt.QLineEdit()
        self.nerve_labels.setPlaceholderText("such as: median, ulnar")
        self.nerve_labels.setToolTip("Only for an export whose labels do not have the word nerve in them.")
        self.imports = button("Import", "The folder's images and masks subfolders, or an export of labelme or CVAT.")
        self.name = qt.QLineEdit("my region")
        self.train = button("Train", "It takes a few minutes. A cancelled run goes on when you press this again.")
        contents = column(
            plain_label("About 30 stills from ten or more people are enough. Click on the nerve in each, and accept."),
            form(("Folder of scans", self.folder), ("Rater", self.rater), ("Subject id", self.subject)),
            row(self.start, self.accept, self.skip),
            self.add,
            form(("Nerve labels", self.nerve_labels, self.imports), ("Model's name", self.name, self.train)),
        )
        self.widget = section("Teach it your region", contents, collapsed=True)
