<game title="Sand" size="960 600" background="#12142a">
  <plugin file="sand.py"/>
  <control name="sand" keys="mouse_left"/>
  <control name="rock" keys="mouse_right"/>

  <scene name="main">
    <entity name="tank" scale="4">
      <sand/>
      <on event="start">
        <each of="{range(7)}" as="n">
          <pour target="self" x="{30 + n * 30}" y="{62 + n % 2 * 26}" radius="9" rock="true"/>
        </each>
      </on>
      <on event="tick" if="time lt 9"><pour target="self" x="{120 + 85 * sin(time * 70)}" y="16"/></on>
      <on event="tick" if="held('sand') or held('rock')">
        <pour target="self" x="{mouse_x() / 4}" y="{mouse_y() / 4}" rock="{held('rock')}"/>
      </on>
    </entity>
    <entity layer="hud" x="480" y="26"><text value="The left button pours sand, and the right draws rock" size="20"/></entity>
  </scene>

  <test name="a grain falls to the floor">
    <pour target="tank" x="3" y="100" radius="1"/>
    <expect that="max(tank.sand.cells[149]) == 0"/>
    <wait seconds="1"/>
    <expect that="max(tank.sand.cells[149]) gt 1"/>
  </test>
</game>
