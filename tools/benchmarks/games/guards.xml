<!-- 500 turned walls, which have 2,000 edges, and two doors that keep opening and shutting. Half
     the guards chase the thief, and the others choose a new place every second or two. -->
<game size="1280 720">
  <var name="n" value="200"/>
  <template name="guard" x="{randint(1, 24) * 160}" y="{randint(1, 19) * 160}">
    <shape circle="10"/>
    <navigator radius="10" speed="90"/>
    <vision target="thief" range="400" cone="100"/>
    <face speed="360"/>
    <on event="seen"><set name="self.shape.fill" to="'red'"/></on>
    <on event="lost"><set name="self.shape.fill" to="'white'"/></on>
  </template>
  <template name="wandering">
    <on event="timer" after="{random(0, 1)}" every="{random(1, 2)}">
      <navigate x="{randint(1, 24) * 160}" y="{randint(1, 19) * 160}"/>
    </on>
  </template>
  <scene name="main">
    <repeat count="500" as="i">
      <entity x="{i % 25 * 160 + 80}" y="{i // 25 * 160 + 80}" angle="{random(0, 180)}">
        <terrain box="{random(60, 150)} {random(15, 50)}"/>
      </entity>
    </repeat>
    <repeat count="2" as="i">
      <entity x="{1760 + i * 480}" y="1520">
        <shape box="10 70"/><collider/><occluder/>
        <on event="timer" every="2"><tween name="self.angle" by="90" seconds="0.5"/></on>
      </entity>
    </repeat>
    <entity name="thief" extends="wandering" x="1920" y="1600">
      <shape circle="10" fill="gold"/><navigator radius="10" speed="220"/><camera/>
    </entity>
    <repeat count="{game.n / 2}"><entity extends="guard"><navigator chase="thief" distance="40"/></entity></repeat>
    <repeat count="{game.n / 2}"><entity extends="guard wandering"/></repeat>
  </scene>
</game>
